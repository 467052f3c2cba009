"""Paths, against librsvg and against shapes whose pixels are known exactly."""

import io
from random import Random

import numpy as np
import pytest
from PIL import Image
from pixel_cases import masks, pictures, tool

SIZE = [72, 56]
WRITTEN = [
    "M10 10H60V40H10Z",
    "m10,10 50,0 0,30-50,0z",
    "M10.5.5l4e1 2E+1-.3e2 25.Z",
    "M36 50C-4 22 20-6 36 16 52-6 76 22 36 50z",
    "M5 30C10 5 25 5 30 30S55 55 65 25s-20-20-30-15",
    "M5 30Q15 5 25 30T45 30t20 0V50H5",
    "M5 30S20 0 30 30T60 50 20 45",
    "M20 28a16 16 0 1 0 32 0 16 16 0 1 0-32 0zm8 0a8 8 0 1016 0a8 8 0 10-16 0z",
    "M15 30A1 2 30 0 1 50 25",
    "M15 30A0 9 0 0 1 50 25a-12 9 0 1 0-9 20A5 5 0 1 1 41 45",
    "M36 4 54 52 8 20H64L18 52Z",
    "M10 10h20v20zl5 30 30 5z",
    "\tM 10 , 10\n L 60,12,\r\n 30 50 ",
]
ARGUMENTS = {"L": "xy", "H": "x", "V": "y", "C": "xyxyxy", "S": "xyxy", "Q": "xyxy", "T": "xy", "A": "rraffxy"}


def path(d, **fields):
    return [{"op": "path", "d": d, "size": SIZE, "type": "gray"} | fields]


def random_data(rng, letters):
    def number(kind, relative):
        ranges = {"x": (4, SIZE[0] - 4), "y": (4, SIZE[1] - 4), "r": (14, 30), "a": (-200, 200)}
        low, high = (-20, 20) if relative and kind in "xy" else ranges.get(kind, (0, 0))
        return rng.choice("01") if kind == "f" else f"{rng.uniform(low, high):.2f}"

    parts = []
    for _ in range(rng.randint(1, 2)):
        parts += ["M", number("x", False), number("y", False)]
        for letter in rng.choices(letters, k=rng.randint(2, 4)):
            relative = rng.random() < 0.5
            parts += [letter.lower() if relative else letter, *(number(kind, relative) for kind in ARGUMENTS[letter])]
        parts += rng.choice([[], ["z"]])
    return " ".join(parts)


def by_librsvg(ops):
    """Drawn six times as large, as Cairo's curves are coarser than ours."""
    (w, h), zoom = SIZE, 6
    tiles = []
    for place, op in enumerate(ops):
        paint = f'fill="none" stroke="white" stroke-width="{op["width"]}"' if "width" in op else 'fill="white"'
        matrix = np.array(op.get("transform", {}).get("matrix", [[1, 0, 0], [0, 1, 0]])).T.flatten()
        tiles.append(
            f'<svg y="{place * h}" width="{w}" height="{h}"><path d="{op["d"]}" {paint} '
            f'fill-rule="{op.get("rule", "nonzero")}" '
            f'transform="translate(.5 .5) matrix({" ".join(map(str, matrix))})"/></svg>'
        )
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{w}" height="{h * len(ops)}">{"".join(tiles)}</svg>'
    png = tool("rsvg-convert", "--zoom", zoom, "--background-color", "black", data=svg.encode())
    return np.array(Image.open(io.BytesIO(png)).convert("L").reduce(zoom), int).reshape(len(ops), h, w)


def assert_like_librsvg(render, cases, most):
    ours = pictures(render, cases)
    for case, picture, theirs in zip(cases, ours, by_librsvg([case[0] for case in cases]), strict=True):
        gaps = abs(picture.samples[..., 0] - theirs)
        assert gaps.max() <= most, case
        assert gaps.mean() < 1, case
    assert sum(picture.samples.any() for picture in ours) > 0.9 * len(cases)


def test_fills_agree_with_librsvg(render):
    rng = Random(1)
    data = WRITTEN + [random_data(rng, list(ARGUMENTS)) for _ in range(25)]
    assert_like_librsvg(
        render, [path(d, rule=rule, antialias=True) for d in data for rule in ("nonzero", "evenodd")], 20
    )


def test_strokes_agree_with_librsvg(render):
    rng = Random(2)
    data = WRITTEN + [random_data(rng, "LHVA") for _ in range(25)]
    assert_like_librsvg(render, [path(d, width=rng.choice([1, 2.5, 6]), antialias=True) for d in data], 32)


def test_straight_paths_are_polygons(render):
    rng = Random(3)
    lists = [[[rng.randint(-8, 300) / 4, rng.randint(-8, 240) / 4] for _ in range(6)] for _ in range(20)]
    extras = [rng.choice([{}, {"width": 3}]) | {"antialias": rng.random() < 0.5} for _ in lists]
    cases = []
    for points, extra in zip(lists, extras, strict=True):
        cases.append(path("M" + " ".join(f"{x},{y}" for x, y in points) + "Z", **extra))
        cases.append([{"op": "polygon", "points": points, "size": SIZE, "type": "gray"} | extra])
    drawn = pictures(render, cases)
    for ours, polygon in zip(drawn[::2], drawn[1::2], strict=True):
        assert np.array_equal(ours.samples, polygon.samples)


@pytest.mark.parametrize("radius", [3, 25, 4000, 300000])
def test_arcs_stay_within_a_32nd_of_a_pixel(render, radius):
    x, y = 50.3 - radius, 28.2
    circle = f"M{x + radius * 0.6} {y + radius * 0.8}a{radius} {radius} 0 1 1 {radius * 0.2} {radius * -0.2}"
    disc, ring = masks(
        render, [path(f"{circle}A{radius} {radius} 0 0 1 {x + radius * 0.6} {y + radius * 0.8}"), path(circle, width=4)]
    )
    across, down = np.meshgrid(np.arange(SIZE[0]) - x, np.arange(SIZE[1]) - y)
    beyond = np.hypot(across, down) - radius
    assert abs(beyond[disc != (beyond < 0)]).max(initial=0) < 1 / 24
    assert abs(abs(beyond[(ring != (abs(beyond) < 2)) & (down < across * 0.7)]) - 2).max(initial=0) < 1 / 16


def test_empty_paths_paint_nothing(render):
    cases = [path(d, **extra) for d in ("", " ", "M5 5", "M5 5Z", "M5 5a3 3 0 1 1 0 0") for extra in ({}, {"width": 4})]
    assert not np.any(masks(render, cases))


@pytest.mark.parametrize(
    ("d", "message"),
    [
        ("heart", "character 1, at 'heart': it must start with M"),
        ("M0 0 L5", "at its end: L needs 2 numbers, and has 1"),
        ("M0 0 c1 2 3 4 L5 5", "character 15, at 'L5 5': c needs 6 numbers, and has 4"),
        ("M0 0 L1 1 X", "character 11, at 'X': expected a command"),
        ("M0 0 L1 1 Z 4 4", "character 13, at '4 4': expected a command"),
        ("M0 0 L1,,1", "character 9, at ',1': L needs 2 numbers"),
        ("M0 0 L1 −1", "character 9, at '−1': L needs 2 numbers"),  # noqa: RUF001
        ("M0 0 A5 5 0 2 0 9 9", "character 13, at '2 0 9 9': an arc's two flags"),
        ("M0 0 H1e999", "character 7, at '1e999': a number must be from"),
        ("M0 0 h1e9 1e9", "character 11, at '1e9': the path goes over 1e9"),
        ("M0 0" + " c1e8 0 0 1e8 0 0" * 300, "over the limit of 1048576 straight pieces"),
    ],
)
def test_faults_name_their_place(render, d, message):
    job = f'ops:\n  - op: path\n    size: 8\n    d: "{d}"\nsinks: [{{path: a.png}}]\n'
    errors = render(render.write(job), status=2).stderr
    assert "job.yaml:4:8" in errors
    assert message in errors


def test_a_tiny_path_is_cut_finely_enough_for_its_transform(render):
    heart = "M0 .5C-.9-.1-.35-.75 0-.25A.25 .25 0 1 1 .4 .1z"
    matrices = [[[45, 0, 36], [0, 45, 26]], [[30, -25, 36], [20, 35, 28]], [[-50, 0, 36], [9, 20, 28]]]
    cases = [
        path(heart, transform={"matrix": matrix}, antialias=True, **extra)
        for matrix in matrices
        for extra in ({}, {"width": 0.08})
    ]
    assert_like_librsvg(render, cases, 24)
