"""Ops under a launch: whole grids, overhanging ones and partial ones."""

from random import Random

import pytest
from pixel_cases import check, pictures, random_canvas, random_color, random_point, random_shape, random_source

PER_PIXEL = {
    "gradient": {"op": "gradient"},
    "fill": {"op": "fill", "color": "teal"},
    "checker": {"op": "checker", "cell": 3},
    "bars": {"op": "bars"},
    "zone-plate": {"op": "zone-plate"},
    "noise": {"op": "noise", "seed": 5, "amount": 3},
    "blur": {"op": "blur", "sigma": 1.2},
    "blend": {"op": "blend", "inputs": ["under", "over"], "mode": "difference"},
    "resize": {"op": "resize", "to": [21, 43], "filter": "bilinear"},
    "convert": {"op": "convert", "type": "gray", "maxval": 777},
}
SHAPES = ["rect", "ellipse", "polygon", "line"]


def random_launch(rng):
    block = rng.choice([[1, 1], [3, 5], [8, 4], [32, 32], [1, 7], 16, 1024])
    grid = rng.choice([[rng.randint(1, 6), rng.randint(1, 6)], rng.randint(1, 6)])
    return {"block": block} | rng.choice([{}] + [{"grid": grid, "partial": True}] * 3)


@pytest.mark.parametrize("name", [*PER_PIXEL, *SHAPES])
def test_missed_pixels_keep_their_input(render, name):
    rng = Random(name)
    cases = []
    for canvas in (random_canvas(rng, 40) for _ in range(25)):
        op = PER_PIXEL.get(name) or random_shape(rng, name, canvas["size"]) | {"opacity": 0.6}
        inputs = [random_source(render, rng, canvas) | {"id": each} for each in ("over", "under")]
        cases.append([*inputs[name != "blend" :], op | {"launch": random_launch(rng)}])
    check(render, cases)


def test_missed_pixels_of_a_new_image_are_zero_in_every_band(render):
    launch = {"block": [16, 7], "grid": [9, 31], "partial": True}
    check(render, [[{"op": "gradient", "size": [200, 300], "launch": launch}]])


@pytest.mark.parametrize("algorithm", ["midpoint", "slope"])
def test_thin_lines_have_a_thread_per_step(render, algorithm):
    rng = Random(2)
    cases = []
    for canvas in (random_canvas(rng, 60) for _ in range(100)):
        line = {"op": "line", "algorithm": algorithm, "color": random_color(rng, canvas), "opacity": 0.5}
        line |= {end: random_point(rng, canvas["size"], margin=10) for end in ("from", "to")}
        cases.append([random_source(render, rng, canvas), line | {"launch": random_launch(rng)}])
    check(render, cases)


def test_a_launch_changes_no_pixel_of_repeated_shapes_or_text(render):
    place = ["i * 7 % 50 + 0.3", "i * 11 % 40"]
    shapes = [
        {"op": "text", "text": "A{i}", "at": place, "scale": 1.5, "antialias": True},
        {"op": "ellipse", "center": place, "radius": [9, 4], "angle": "i * 20", "width": 2, "antialias": True},
        {"op": "line", "from": place, "to": [25, 20]},
    ]
    style = {"size": [50, 40], "repeat": 30, "opacity": 0.7, "color": ["i * 8", 200, "255 - i"]}
    free = pictures(render, [[shape | style] for shape in shapes])
    launched = pictures(render, [[shape | style | {"launch": {"block": [5, 3]}}] for shape in shapes])
    for one, other in zip(free, launched, strict=True):
        assert one.samples.any() and (one.samples == other.samples).all()


@pytest.mark.parametrize(
    ("op", "launch", "needed"),
    [
        ({"op": "gradient"}, {"block": [8, 4], "grid": [12, 13]}, "[13, 13]"),
        ({"op": "line", "from": [0, 0], "to": [96, 3]}, {"block": 8, "grid": 12}, "13"),
    ],
)
def test_a_short_grid_is_refused_with_the_grid_needed(render, op, launch, needed):
    job = {"ops": [op | {"size": [100, 50], "launch": launch}], "sinks": [{"path": "a.ppm"}]}
    assert needed in render(render.write(job), status=2).stderr.splitlines()[0]
