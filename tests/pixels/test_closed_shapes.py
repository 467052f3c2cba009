"""rect, ellipse, polygon and thick lines: filled, outlined, translucent and antialiased."""

from random import Random

import numpy as np
import pytest
from pixel_cases import check, masks, pictures, random_canvas, random_color, random_shape, random_source

KINDS = ["rect", "ellipse", "regular", "polygon", "line"]
CANVAS = {"size": [24, 20], "type": "gray"}


@pytest.mark.parametrize("kind", KINDS)
def test_filled(render, kind):
    rng = Random(1)
    check(render, [[random_shape(rng, kind, CANVAS["size"]) | CANVAS] for _ in range(200)])


@pytest.mark.parametrize("kind", KINDS[:4])
def test_outlines_blend_each_pixel_once(render, kind):
    rng = Random(2)
    styles = [{"width": rng.choice([0.5, 1, 2, 3.25, 9]), "opacity": 0.5} for _ in range(50)]
    check(render, [[random_shape(rng, kind, CANVAS["size"]) | style | CANVAS] for style in styles])


@pytest.mark.parametrize("kind", KINDS)
def test_antialiasing_is_within_a_sixteenth_of_the_area(render, kind):
    rng = Random(3)
    canvas = {"size": [12, 10], "type": "gray", "maxval": 65535, "antialias": True}
    styles = [{}] * 40 + [{"width": width} for width in (0.25, 1, 1, 2, 3.5)] * 3
    check(render, [[random_shape(rng, kind, canvas["size"]) | style | canvas] for style in styles])


def test_antialiased_coverage_blends_by_the_formula(render):
    rect = {"op": "rect", "center": [2, 2], "extent": [3.5, 4], "antialias": True, "color": 60000, "opacity": 0.3}
    (picture,) = pictures(
        render, [[{"op": "fill", "size": [5, 5], "type": "gray", "maxval": 65535, "color": 999}, rect]]
    )
    alpha = (np.outer([16, 32, 32, 32, 16], [64, 256, 256, 256, 64]) * 19661 + 4096) >> 13
    assert np.array_equal(picture.samples[..., 0], (999 * (65536 - alpha) + 60000 * alpha + 32768) >> 16)


def test_translucent_shapes_paint_in_order(render):
    rng = Random(4)
    cases = []
    for canvas in (random_canvas(rng, 160) for _ in range(30)):
        cases.append([random_source(render, rng, canvas)])
        for kind in rng.choices(KINDS, k=10):
            paint = {"color": random_color(rng, canvas), "opacity": rng.choice([0, 1, 0.5, rng.random()])}
            cases[-1].append(random_shape(rng, kind, canvas["size"]) | paint)
    check(render, cases)


def test_polygons_with_many_corners(render):
    rng = Random(5)
    scribble = {"op": "polygon", "points": [[rng.randint(-9, 33), rng.randint(-9, 29)] for _ in range(400)]}
    comb = {"op": "polygon", "points": [[x / 8, 19 * (x % 2)] for x in range(190)]}
    disc = {"op": "polygon", "center": [12, 10], "radius": 8.3, "sides": 4096}
    check(render, [[shape | CANVAS] for shape in (scribble, comb, disc)])


def test_shapes_that_reach_1e9(render):
    shapes = [
        {"op": "line", "from": [-1e9, -1e9], "to": [1e9, 1e9], "width": 5},
        {"op": "line", "from": [1e9, 7], "to": [-1e9, 12], "width": 3},
        {"op": "line", "from": [4, -1e9], "to": [4, 1e9], "width": 4},
        {"op": "line", "from": [10, 10], "to": [1e9, -7e8], "width": 2.5},
        {"op": "line", "from": [2**24 + 3, 0], "to": [2**24 + 9, 15], "width": 3},
        {"op": "line", "from": [-1e9, 1e9], "to": [1e9, 1e9], "width": 3},
        {"op": "polygon", "points": [[-1e9, -1e9], [1e9, 1e9 - 7], [-1e9, 1e9]]},
        {"op": "rect", "center": [5e8 + 3, 4], "extent": [1e9, 5]},
        {"op": "rect", "center": [5e8 + 3, 4], "extent": [1e9, 5], "width": 2},
        {"op": "ellipse", "center": [1e9, 10], "radius": 1e9 - 5.5},
        {"op": "ellipse", "center": [5, 5], "radius": [1e9, 2.2], "angle": 30, "width": 2},
        {"op": "line", "from": [-1e9, -1e9], "to": [1e9, 1e9], "width": 1e9},
        {"op": "polygon", "center": [5, 1e9], "radius": 1e9, "sides": 5},
        {"op": "polygon", "points": [[-1e9, -3e8], [1e9, 3e8 + 9], [-3e8, 1e9]], "width": 3},
        {"op": "rect", "center": [9, 9], "extent": [8, 4], "angle": 1e9},
    ]
    check(render, [[shape | CANVAS] for shape in shapes])


def test_an_antialiased_line_from_afar_looks_like_a_short_one(render):
    line = {"op": "line", "width": 3, "antialias": True} | CANVAS
    near, far = pictures(render, [[line | {"from": [-end, -end / 2], "to": [end, end / 2]}] for end in (100, 1e9)])
    assert near.samples.any()
    assert abs(near.samples - far.samples).max() <= 2


@pytest.mark.parametrize("width", [2, 3, 4, 7, 2.5])
def test_upright_and_level_lines_are_equally_thick(render, width):
    line = {"op": "line", "size": [30, 30], "type": "bit", "width": width}
    ends = [([8, 15], [22, 15]), ([22, 15], [8, 15]), ([15, 8], [15, 22]), ([15, 22], [15, 8])]
    level, leftwards, upright, upwards = masks(render, [[line | {"from": start, "to": end}] for start, end in ends])
    assert all(np.array_equal(level, other) for other in (leftwards, upright.T, upwards.T))
    assert level[:, 15].sum() == np.ceil(width)


def test_a_thick_line_of_no_length_is_a_square(render):
    dot = {"op": "line", "from": [9, 9], "to": [9, 9]} | CANVAS
    styles = [{"width": width, "antialias": antialias} for width in (1, 2, 5) for antialias in (False, True)]
    cases = [[dot | style] for style in styles]
    check(render, cases)
    for style, picture in zip(styles, pictures(render, cases), strict=True):
        assert picture.samples.sum() / 255 == pytest.approx(style["width"] ** 2, abs=0.02)


def test_shapes_without_area_paint_nothing(render):
    shapes = [
        {"op": "rect", "center": [5, 5], "extent": [0, 4]},
        {"op": "ellipse", "center": [5, 5], "radius": 0},
        {"op": "ellipse", "center": [5, 5], "radius": [4, 0], "angle": 45},
        {"op": "polygon", "points": [[1, 1], [5, 5], [9, 9]]},
        {"op": "polygon", "points": [[3, 3]] * 3},
    ]
    assert not np.any(masks(render, [[shape | CANVAS | {"antialias": on}] for shape in shapes for on in (False, True)]))


@pytest.mark.parametrize("step", [1, 0.5, 0.1])
def test_a_mesh_paints_each_pixel_once(render, step):
    rng = Random(6)
    jitter = int(2 / step)
    knots = {
        (i, j): [9 * k - 4 + rng.randint(-jitter, jitter) * step for k in (i, j)] for i in range(7) for j in range(7)
    }
    ops = [{"op": "fill", "size": [45, 45], "type": "gray"}]
    for i, j in np.ndindex(6, 6):
        for third in ((i + 1, j), (i, j + 1)):
            ops.append(
                {
                    "op": "polygon",
                    "opacity": 0.5,
                    "points": rng.sample([knots[i, j], knots[i + 1, j + 1], knots[third]], 3),
                }
            )
    assert (pictures(render, [ops])[0].samples == 128).all()


@pytest.mark.parametrize("side", [3, 2.5, 3.3, 10 / 3])
def test_tiled_rects_paint_each_pixel_once(render, side):
    tile = {"op": "rect", "repeat": 400, "center": [f"i % 20 * {side}", f"i // 20 * {side}"], "extent": side}
    (picture,) = pictures(render, [[tile | {"size": [45, 45], "type": "gray", "opacity": 0.5}]])
    assert (picture.samples == 128).all()
