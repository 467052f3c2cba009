"""Alpha through colours, shapes, patterns and filters."""

import numpy as np
import pytest
from alpha_cases import images, random_image, save, seen_error

from reference.compositing import area_weights, filtered, gaussian_weights, over

SIZE = [23, 14]
FORMS = [{"maxval": maxval, "gray": gray} for maxval in (255, 1023, 65535) for gray in (False, True)]


def sources(render, seed=1):
    """For each form, an image and the op that reads it."""
    pairs = []
    for number, form in enumerate(FORMS):
        image = random_image(seed, SIZE, **form)
        pairs.append((image, {"op": "image", "path": save(render, f"{seed}-{number}.pam", image, **form)}))
    return pairs


def assert_within(levels, actual, expected):
    for form, image, wanted in zip(FORMS, actual, expected, strict=True):
        assert seen_error(image, wanted) <= levels / form["maxval"], form


@pytest.mark.parametrize(
    ("written", "samples"),
    [
        ("#ff000080", [255, 0, 0, 128]),
        ("#f008", [255, 0, 0, 136]),
        ("transparent", [0, 0, 0, 0]),
        ([10, 20, 30, 1], [10, 20, 30, 1]),
        ([200, 100], [200, 200, 200, 100]),
        ("teal", [0, 128, 128, 255]),
    ],
)
def test_a_colour_on_a_clear_image_is_itself(render, written, samples):
    canvas = {"size": 4, "alpha": True}
    cases = [
        [{"op": "fill", "color": written} | canvas],
        [{"op": "rect", "center": [1.5, 1.5], "extent": 4, "color": written} | canvas],
        [{"op": "checker", "colors": [written, written]} | canvas],
        [{"op": "gradient", "colors": [written, written]} | canvas],
    ]
    for image in images(render, cases):
        assert (np.round(image * 255) == samples).all()


def test_a_new_image_starts_clear_and_solid_patterns_fill_it(render):
    canvas = {"size": 9, "alpha": True}
    dot, *solid = images(
        render,
        [[{"op": "rect", "center": [0, 0], "extent": 1} | canvas]]
        + [[{"op": name} | canvas] for name in ("fill", "bars", "noise", "zone-plate", "gradient", "checker")],
    )
    assert dot[..., 3].sum() == 1 and (dot[0, 0] == 1).all()
    assert all((image[..., 3] == 1).all() for image in solid)


def test_a_colours_alpha_acts_as_opacity_on_a_solid_image(render):
    ground = {"op": "gradient", "size": SIZE}
    disc = {"op": "ellipse", "center": [9, 7], "radius": 6, "antialias": True}
    tinted, faded = images(
        render, [[ground, disc | {"color": "#ff000080"}], [ground, disc | {"color": "red", "opacity": 128 / 255}]]
    )
    assert (tinted == faded).all()


def test_shapes_lie_over_their_input(render):
    inputs = sources(render)
    shape = {
        "op": "rect",
        "center": [10.25, 7],
        "extent": [9, 30],
        "color": "#ffffffcc",
        "opacity": 0.5,
        "antialias": True,
    }
    coverage = np.clip(5 - abs(np.arange(SIZE[0]) - 10.25), 0, 1) * np.ones((SIZE[1], 1))
    expected = [over(np.ones_like(image), image, 0.4 * coverage) for image, _ in inputs]
    assert_within(1.5, images(render, [[op, shape] for _, op in inputs]), expected)


@pytest.mark.parametrize("sigma", [0.6, 3])
def test_blur_weighs_by_alpha(render, sigma):
    inputs = sources(render)
    expected = [filtered(image, *(gaussian_weights(side, sigma) for side in SIZE[::-1])) for image, _ in inputs]
    assert_within(5, images(render, [[op, {"op": "blur", "sigma": sigma}] for _, op in inputs]), expected)


@pytest.mark.parametrize("to", [[7, 5], [40, 9]])
def test_resize_weighs_by_alpha(render, to):
    inputs = sources(render)
    expected = [filtered(image, area_weights(SIZE[1], to[1]), area_weights(SIZE[0], to[0])) for image, _ in inputs]
    assert_within(1.01, images(render, [[op, {"op": "resize", "to": to}] for _, op in inputs]), expected)


@pytest.mark.parametrize(
    "step", [{"op": "blur", "sigma": 2}, {"op": "resize", "to": 7}, {"op": "resize", "to": 50, "filter": "bilinear"}]
)
def test_filters_leave_no_dark_fringe(render, step):
    disc = {"op": "ellipse", "size": 24, "alpha": True, "center": [12, 12], "radius": 7, "color": "gold"}
    (image,) = images(render, [[disc, step]])
    seen = image[image[..., 3] > 0]
    assert (seen[:, 3] < 1).any() and (np.round(seen[:, :3] * 255) == [255, 215, 0]).all()


@pytest.mark.parametrize("mode", ["normal", "multiply"])
def test_blend_composes_as_css_does(render, mode):
    cases, expected = [], []
    for (under, under_op), (top, top_op) in zip(sources(render), sources(render, 2), strict=True):
        blend = {"op": "blend", "inputs": ["a", "b"], "mode": mode, "opacity": 0.75}
        cases.append([under_op | {"id": "a"}, top_op | {"id": "b"}, blend])
        mixed = top.copy()
        if mode == "multiply":
            mixed[..., :3] *= 1 - under[..., 3:] + under[..., 3:] * under[..., :3]
        expected.append(over(mixed, under, 0.75))
    assert_within(2, images(render, cases), expected)


def test_convert_lays_alpha_over_the_background_or_adds_a_solid_one(render):
    inputs = sources(render)
    flat = images(render, [[op, {"op": "convert", "alpha": False, "background": "white"}] for _, op in inputs])
    assert_within(0.51, flat, [over(image, np.ones_like(image)) for image, _ in inputs])
    ground = {"op": "gradient", "size": SIZE}
    plain, with_alpha = images(render, [[ground], [ground, {"op": "convert", "alpha": True}]])
    assert (plain == with_alpha).all() and b"RGB_ALPHA" in (render.folder / "out0/1.pam").read_bytes()


def test_added_noise_keeps_alpha(render):
    inputs = sources(render)
    for (image, _), noisy in zip(inputs, images(render, [[op, {"op": "noise"}] for _, op in inputs]), strict=True):
        assert (noisy[..., 3] == image[..., 3]).all() and (noisy != image).any()


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        ("{op: fill, size: 2, type: bit, alpha: true}", "a bit image cannot have alpha"),
        ("{op: fill, size: 2}, {op: fill, alpha: true}", "alpha needs a size"),
        ("{op: fill, size: 2, color: [255, 0]}", "three samples"),
        ("{op: fill, size: 2, color: [255, 0, 0, 300]}", "from 0 to the maxval"),
    ],
)
def test_faults(render, ops, message):
    job = render.write(f"ops: [{ops}]\nsinks: [{{path: a.pam}}]")
    assert message in render(job, status=2).stderr
