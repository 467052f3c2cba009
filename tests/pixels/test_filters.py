"""blend, blur, resize and convert, whole and in bands."""

from random import Random

import numpy as np
import pytest
from pixel_cases import FORMS, check, pictures, random_canvas, random_picture, random_shape, random_source, source

from reference import draw
from reference.filters import BLEND_MODES

FILTERS = ["nearest", "box", "bilinear"]


@pytest.mark.parametrize("mode", BLEND_MODES)
def test_blend(render, mode):
    rng = Random(1)
    cases = []
    for form in FORMS:
        inputs = [random_source(render, rng, {"size": [37, 9]} | form) | {"id": name} for name in "ab"]
        for names, opacity in [("ab", 1), ("ba", 0.5), ("ab", rng.random()), ("ab", 0), ("aa", 1)]:
            cases.append([*inputs, {"op": "blend", "inputs": list(names), "mode": mode, "opacity": opacity}])
    check(render, cases)


def test_blur(render):
    rng = Random(2)
    canvases = [random_canvas(rng, 50) for _ in range(80)] + [{"size": [130, 200]}]
    sigmas = [0, 0.01, 0.3, 0.5, 1, 1.7, 3, 8, 40, 250]
    check(
        render, [[random_source(render, rng, each), {"op": "blur", "sigma": rng.choice(sigmas)}] for each in canvases]
    )


@pytest.mark.parametrize("sigma", [2, 30, 100, 250])
def test_blur_of_a_thin_stripe_is_within_one_level(render, sigma):
    stripe = {"op": "rect", "size": [601, 1], "type": "gray", "center": [300, 0], "extent": [5, 3]}
    case = [stripe, {"op": "blur", "sigma": sigma}]
    samples = pictures(render, [case])[0].samples
    assert abs(samples - draw(case).samples).max() <= 1
    assert np.array_equal(samples, samples[:, ::-1])


def test_flat_images_stay_flat(render):
    filters = [{"op": "blur", "sigma": sigma} for sigma in (0.4, 3, 250)]
    filters += [{"op": "resize", "to": [13, 5], "filter": name} for name in FILTERS]
    fills = [
        {"op": "fill", "size": [9, 7], "color": color} | form for form in FORMS for color in (1, form.get("maxval", 0))
    ]
    cases = [[fill, each] for fill in fills for each in filters]
    for case, picture in zip(cases, pictures(render, cases), strict=True):
        assert (picture.samples == case[0]["color"]).all(), case


@pytest.mark.parametrize("name", FILTERS)
def test_resize(render, name):
    rng = Random(3)
    cases = []
    for canvas in [random_canvas(rng, 40) for _ in range(80)] + [{"size": [150, 260], "maxval": 65535}]:
        to = [rng.choice([1, side, 2 * side, (side + 1) // 2, rng.randint(1, 90)]) for side in canvas["size"]]
        cases.append([random_source(render, rng, canvas), {"op": "resize", "to": to, "filter": name}])
    white = {"op": "fill", "size": [700, 400], "type": "gray", "maxval": 65535, "color": 65535}
    check(render, [*cases, [white, {"op": "resize", "to": 1, "filter": name}]])


def test_resizing_the_widest_image_does_not_overflow(render):
    white = {"op": "fill", "size": [1048576, 2], "type": "gray", "maxval": 65535, "color": 65535}
    for picture in pictures(render, [[white, {"op": "resize", "to": [4099, 3], "filter": name}] for name in FILTERS]):
        assert (picture.samples == 65535).all()


def test_convert(render):
    rng = Random(4)
    sources = [random_source(render, rng, {"size": [35, 11]} | form) for form in FORMS]
    cases = [[each, {"op": "convert"} | to] for each in sources for to in [*FORMS, {"type": "gray"}, {"type": "rgb"}]]
    check(render, cases + [[each, {"op": "convert", "maxval": 1023}] for each in sources[1:]])


def test_graphs_that_branch_and_join_across_bands(render):
    rng = Random(5)
    cases = []
    for form in rng.sample(FORMS, 6):
        size, half = [rng.randint(90, 140), rng.randint(150, 200)], [rng.randint(40, 70), rng.randint(30, 250)]
        cases.append(
            [
                source(render, rng, random_picture(rng, {"size": size} | form)) | {"id": "start"},
                random_shape(rng, "polygon", size) | {"opacity": 0.7},
                {"op": "resize", "to": half, "filter": rng.choice(FILTERS)},
                random_shape(rng, "ellipse", half),
                {"op": "resize", "id": "back", "to": size, "filter": rng.choice(FILTERS)},
                {"op": "blend", "inputs": ["start", "back"], "mode": "difference"},
                {"op": "line", "from": [0, 0], "to": size},
                {"op": "convert", "type": "gray", "maxval": 255},
                {"op": "blur", "sigma": 2.5},
            ]
        )
    check(render, cases)
