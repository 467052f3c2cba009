"""warp: against a reference in floats, and OpenCV's own maps."""

from random import Random

import numpy as np
import pytest
from alpha_cases import images, random_image, save, seen_error
from pixel_cases import FORMS, job_of, pictures, random_source, run_every_way

from reference.compositing import matrix_of
from reference.optics import spots_on_input, warped

SIZE = [150, 40]
LAYOUTS = [
    {"maxval": maxval, "gray": gray, "alpha": alpha}
    for maxval in (255, 65535)
    for gray in (False, True)
    for alpha in (False, True)
]
PERSPECTIVE = [[0.9, 0.2, 4], [-0.05, 1.3, 2], [0.001, -0.002, 1]]
LENS = {"focal": [170, 160], "center": [70.5, 21], "k1": -0.2, "k2": 0.05, "k3": 0.01, "p1": 0.01, "p2": -0.02}
MAPS = {
    "turned": ({"transform": {"angle": 8, "scale": 1.7, "about": [70, 20]}}, matrix_of(1.7, 8, (70, 20))),
    "small": ({"transform": {"scale": [0.4, -0.3], "move": [30, 25.5]}}, matrix_of((0.4, -0.3), move=(30, 25.5))),
    "perspective": ({"transform": {"matrix": PERSPECTIVE}}, np.array(PERSPECTIVE)),
    "lens": ({"lens": LENS}, np.eye(3)),
    "both": ({"transform": {"matrix": PERSPECTIVE}, "lens": LENS}, np.array(PERSPECTIVE)),
}


@pytest.mark.parametrize("name", MAPS)
def test_pixels_are_mixed_from_where_the_map_leads(render, name):
    fields, matrix = MAPS[name]
    spots = spots_on_input(matrix, [140, 45], fields.get("lens"))
    cases, expected = [], []
    for number, layout in enumerate(LAYOUTS):
        image = random_image(number, SIZE, **layout)
        read = {"op": "image", "path": save(render, f"{number}.pam", image, **layout)}
        outsides = [("clamp", "clamp"), ("wrap", "wrap"), ("white", [1] * 4), (None, [0, 0, 0, not layout["alpha"]])]
        for written, outside in outsides:
            cases.append([read, {"op": "warp", "to": [140, 45]} | fields | ({"outside": written} if written else {})])
            expected.append((warped(image, spots, outside), layout))
    for case, actual, (wanted, layout) in zip(cases, images(render, cases), expected, strict=True):
        assert seen_error(actual, wanted) <= (1.02 if layout["alpha"] else 0.52) / layout["maxval"], (case, layout)


def test_whole_moves_and_quarter_turns_copy_pixels(render):
    rng = Random(1)
    for form in FORMS[::3]:
        read = random_source(render, rng, {"size": [90, 30]} | form)
        warps = [
            {},
            {"transform": {"move": [-7, -3]}, "to": [70, 20]},
            {"transform": {"angle": 90, "move": [29, 0]}, "to": [30, 90]},
            {"transform": {"move": [5, 400]}, "outside": "wrap"},
        ]
        plain, same, cropped, turned, rolled = (
            picture.samples
            for picture in pictures(render, [[read], *([read, {"op": "warp"} | each] for each in warps)])
        )
        assert np.array_equal(same, plain)
        assert np.array_equal(cropped, plain[3:23, 7:77])
        assert np.array_equal(turned, np.rot90(plain, -1))
        assert np.array_equal(rolled, np.roll(plain, (400, 5), (0, 1)))


def test_bands_read_every_row_that_they_need(render):
    rng = Random(2)
    cases = []
    for _ in range(12):
        fields = {
            "transform": {"angle": rng.uniform(-20, 20), "about": [150, 200], "move": [0, rng.uniform(-300, 300)]},
            "lens": rng.choice([{}, {"k1": rng.uniform(-0.9, 0.9), "p1": rng.uniform(-0.1, 0.1)}]),
            "outside": rng.choice(["clamp", "wrap", "teal"]),
        }
        cases.append([{"op": "noise", "size": [300, 400], "maxval": 65535}, {"op": "warp"} | fields])
    out = run_every_way(render, job_of(cases, [{"path": ".ppm"}]))
    assert len(list(out.glob("*.ppm"))) == len(cases)


def test_a_crop_of_a_giant_image_paints_only_its_rows(render):
    giant = {"op": "checker", "size": [2000, 1048576], "type": "gray", "cell": 2}
    (crop,) = pictures(render, [[giant, {"op": "warp", "to": [4, 1], "transform": {"move": [-1000, -1000002]}}]])
    assert crop.samples.ravel().tolist() == [255, 255, 0, 0]


def test_nothing_is_seen_past_the_horizon_or_the_fold_of_a_lens(render):
    white = {"op": "fill", "size": [101, 101], "type": "gray", "color": 255}
    floor = {"op": "warp", "outside": "wrap", "transform": {"matrix": [[1, 0, 0], [0, 1, 0], [0, 1 / 40.5, 1]]}}
    barrel = {"op": "warp", "outside": "clamp", "lens": {"focal": 60, "k1": -1 / 3}}
    far, round_view = (picture.samples[..., 0] for picture in pictures(render, [[white, floor], [white, barrel]]))
    assert far[:41].all() and not far[41:].any()
    radius = np.hypot(*(np.indices((101, 101)) - 50))
    assert round_view[radius < 39.9].all() and not round_view[radius > 40].any()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"transform": {"scale": 0}}, "cannot be inverted"),
        ({"transform": {"matrix": [[1, 0, 0], [0, 1, 0], [0, 0, -1]]}}, "behind the camera"),
        ({"lens": {"focal": 0}}, "focal"),
        ({"lens": {"k4": 1}}, "k4"),
        ({"outside": "mirror"}, "clamp or wrap"),
    ],
)
def test_faults(render, fields, message):
    job = {"ops": [{"op": "fill", "size": 8}, {"op": "warp"} | fields], "sinks": [{"path": "a.png"}]}
    assert message in render(render.write(job), status=2).stderr


def test_opencv_maps_pixels_alike(render):
    cv2 = pytest.importorskip("cv2")
    plate = {"op": "zone-plate", "size": SIZE, "frequency": 0.05}
    plain, tilted, bent = (
        picture.samples.astype(np.uint8)
        for picture in pictures(
            render,
            [
                [plate],
                *([plate, {"op": "warp", "outside": "clamp"} | MAPS[name][0]] for name in ("perspective", "lens")),
            ],
        )
    )
    theirs = cv2.warpPerspective(plain, np.array(PERSPECTIVE), SIZE, borderMode=cv2.BORDER_REPLICATE)
    assert cv2.absdiff(tilted, theirs).max() <= 2
    camera = np.array([[170, 0, 70.5], [0, 160, 21], [0, 0, 1]])
    straightened = cv2.undistort(bent, camera, np.array([LENS[key] for key in ("k1", "k2", "p1", "p2", "k3")]))
    assert cv2.absdiff(straightened, plain)[4:-4, 4:-4].max() <= 4


def test_a_partial_launch_keeps_rows_that_the_warp_does_not_read(render):
    noise = {"op": "noise", "size": [20, 300], "seed": 1}
    lift = {
        "op": "warp",
        "transform": {"move": [0, -200]},
        "launch": {"block": [10, 8], "grid": [1, 5], "partial": True},
    }
    plain, lifted = (picture.samples for picture in pictures(render, [[noise], [noise, lift]]))
    plain[:40, :10] = plain[200:240, :10]
    assert np.array_equal(lifted, plain)


@pytest.mark.parametrize("outside", [0, "clamp"])
@pytest.mark.parametrize("plan", [[[10, 0], [54, 0], [54, 47], [10, 47]], [[28, 0], [36, 0], [36, 29.3], [28, 29.3]]])
def test_a_matrix_that_ends_in_1_shows_the_picture_on_either_side_of_the_camera(render, plan, outside):
    """A road from above: the input's corner lies beyond the horizon."""
    road = [[28, 30], [36, 30], [60, 47], [4, 47]]
    rows = [
        row
        for (x, y), (u, v) in zip(road, plan, strict=True)
        for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
    ]
    matrix = np.append(np.linalg.solve(rows, np.ravel(plan)), 1).reshape(3, 3)
    assert matrix[2] @ [*road[0], 1] < 0
    ramp = {"op": "gradient", "size": [64, 48], "kind": "corners", "colors": ["red", "gold", "teal", "white"]}
    transforms = [{"matrix": matrix.tolist()}, {"from": road, "to": plan}]
    by_matrix, by_points = images(
        render, [[ramp, {"op": "warp", "transform": one, "outside": outside}] for one in transforms]
    )
    assert by_points[20, 32, :3].min() > 0.1 and abs(by_matrix - by_points).max() <= 1.01 / 255
