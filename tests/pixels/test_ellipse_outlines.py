"""Version 2's even outline of an ellipse, and version 1's warning."""

from random import Random

import numpy as np
import pytest
from pixel_cases import job_of, run_every_way

from reference import read_netpbm
from reference.outlines import distance_to_ellipse

OPEN_RING = {"op": "ellipse", "size": [121, 41], "type": "gray", "center": [60, 20], "radius": [55, 15], "width": 1}


def drawn(render, shapes, version=2):
    job = job_of([[shape] for shape in shapes], [{"path": ".pgm"}]) | {"version": version}
    out = run_every_way(render, job)
    return [read_netpbm(out / f"{number}.pgm").samples[..., 0] for number in range(len(shapes))]


def distances(shape, per_pixel=1):
    x, y = ((np.arange(side * per_pixel) + 0.5) / per_pixel - 0.5 for side in shape["size"])
    return distance_to_ellipse(x[None], y[:, None], shape["center"], shape["radius"], shape.get("angle", 0))


def random_outline(rng, side):
    return OPEN_RING | {
        "size": [side, side],
        "center": [side / 2 + rng.choice([0, 0.5, rng.random()]) for _ in range(2)],
        "radius": [rng.choice([rng.randint(2, side // 2 - 3), rng.uniform(2, side / 2 - 3)]) for _ in range(2)],
        "angle": rng.choice([0, 90, rng.uniform(-2, 2), rng.uniform(0, 360)]),
    }


def is_closed(painted):
    """A flood from the border, by steps to the side, leaves some paper dry."""
    paper = np.pad(painted == 0, 1, constant_values=True)
    wet = np.zeros_like(paper)
    wet[0] = True
    while True:
        grown = paper & np.any([wet] + [np.roll(wet, step, axis) for step in (-1, 1) for axis in (0, 1)], axis=0)
        if (grown == wet).all():
            return (paper & ~wet).any()
        wet = grown


def test_an_outline_is_every_point_within_half_its_width(render):
    rng = Random(1)
    shapes = [random_outline(rng, 48) | {"width": rng.choice([0.5, 1, 2, 3.3, 8, 30])} for _ in range(60)]
    shapes += [OPEN_RING | {"radius": radius, "width": 5} for radius in ([40, 0], [0, 9], [50, 2.5], [50, 2.6])]
    shapes += [OPEN_RING | {"radius": [1e9, 7], "angle": 10}, OPEN_RING | {"center": [9, 1e6], "radius": [3e6, 1e6]}]
    for shape, samples in zip(shapes, drawn(render, shapes), strict=True):
        beyond = distances(shape) - shape["width"] / 2
        assert samples.any(), shape
        assert (abs(beyond[(samples > 0) != (beyond < 0)]) < 1 / 64).all(), shape


def test_antialiased_outlines_cover_their_area(render):
    rng = Random(2)
    shapes = [random_outline(rng, 16) | {"width": width, "antialias": True} for width in (0.25, 1, 1, 2.5, 6)]
    for shape, samples in zip(shapes, drawn(render, shapes), strict=True):
        share = (distances(shape, 12) < shape["width"] / 2).reshape(16, 12, 16, 12).mean(axis=(1, 3))
        assert abs(samples / 255 - share).max() < 0.1, shape
        assert samples.sum() / 255 == pytest.approx(share.sum(), rel=0.02)


def test_an_outline_one_pixel_wide_is_closed(render):
    rng = Random(3)
    shapes = [OPEN_RING] + [random_outline(rng, 100) for _ in range(150)]
    assert all(is_closed(samples) for samples in drawn(render, shapes))
    assert not is_closed(drawn(render, [OPEN_RING], version=1)[0])


def test_circles_and_filled_ellipses_are_the_same_in_both_versions(render):
    filled = {key: value for key, value in OPEN_RING.items() if key != "width"}
    shapes = [filled, OPEN_RING | {"radius": 15}, OPEN_RING | {"width": 0}]
    assert np.array_equal(drawn(render, shapes, version=1), drawn(render, shapes, version=2))


@pytest.mark.parametrize(
    ("changes", "version", "count"),
    [
        ({}, 1, 1),
        ({"repeat": 50}, 1, 1),
        ({"width": 8, "antialias": True}, 1, 1),
        ({}, 2, 0),
        ({"radius": 15}, 1, 0),
        ({"radius": [18, 15], "width": 3}, 1, 0),
    ],
)
def test_version_1_warns_where_it_matters(render, changes, version, count):
    job = {"version": version, "ops": [OPEN_RING | changes], "sinks": [{"path": "a.pgm"}]}
    messages = render(render.write(job), "--out", "out").stderr
    assert messages.count("warning") == messages.count("version: 2 draws it at an even width") == count


def test_a_nearly_even_outline_warns_only_if_it_has_a_gap(render):
    outcomes = set()
    for k in range(24):
        shape = OPEN_RING | {"radius": [30 + k / 3, 16], "angle": k % 2 * 7}
        messages = render(render.write({"ops": [shape], "sinks": [{"path": "a.pgm"}]}), "--out", "out").stderr
        outcomes.add(("warning" in messages, is_closed(read_netpbm(render.folder / "out/a.pgm").samples[..., 0])))
    assert outcomes == {(True, False), (False, True)}


@pytest.mark.parametrize("depth", [0, 0.004])
def test_an_outline_goes_through_a_transform_at_any_scale(render, depth):
    matrix = np.array([[1.1, 0.4, 3], [-0.2, -0.9, 50], [depth, depth / 2, 1]])
    shape = OPEN_RING | {"size": [64, 56], "center": [22, 24], "radius": [18, 9], "angle": 25, "width": 3}
    tiny = {name: (np.array(shape[name]) / 1e5).tolist() for name in ("center", "radius", "width")}
    shapes = [shape | {"transform": {"matrix": matrix.tolist()}}]
    shapes.append(shape | tiny | {"transform": {"matrix": (matrix * [1e5, 1e5, 1]).tolist()}})
    x, y, w = np.tensordot(np.linalg.inv(matrix), [*np.meshgrid(np.arange(64), np.arange(56)), np.ones((56, 64))], 1)
    beyond = distance_to_ellipse(x / w, y / w, shape["center"], shape["radius"], shape["angle"]) - 1.5
    for samples in drawn(render, shapes):
        assert (abs(beyond[(samples > 0) != (beyond < 0)]) < 1 / 32).all()


def test_a_move_gives_the_pixels_of_a_moved_centre(render):
    shapes = [OPEN_RING | {"center": [50, 17.5], "transform": {"move": [10, 2.5]}}, OPEN_RING]
    for version in (1, 2):
        assert np.array_equal(*drawn(render, shapes, version))
