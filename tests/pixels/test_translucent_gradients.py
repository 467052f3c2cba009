"""Gradients whose colours have alpha."""

import numpy as np
import pytest
from alpha_cases import images, random_image, save, seen_error

from reference.compositing import over, premultiplied, straight

WIDTH, HEIGHT = 37, 20
X, Y = np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))
STOPS = [0, 0.3, 0.8, 1]
KINDS = {
    "linear": {"from": [2, 1], "to": [30, 15], "stops": STOPS},
    "radial": {"center": [10, 8.5], "radius": 21, "stops": STOPS},
    "corners": {},
}


def expected_gradient(kind, colors):
    weighed = premultiplied(colors)
    if kind == "corners":
        u, v = X / (WIDTH - 1), Y / (HEIGHT - 1)
        return straight(np.dstack([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v]) @ weighed)
    t = ((X - 2) * 28 + (Y - 1) * 14) / (28**2 + 14**2) if kind == "linear" else np.hypot(X - 10, Y - 8.5) / 21
    return straight(np.dstack([np.interp(t, STOPS, channel) for channel in weighed.T]))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("maxval", [255, 65535])
def test_colours_are_weighed_by_alpha_and_laid_over_the_input(render, kind, maxval):
    colors = np.random.default_rng(1).integers(0, maxval + 1, (4, 4))
    colors[0, 3], colors[2, 3] = 0, maxval
    op = {"op": "gradient", "kind": kind, "colors": colors.tolist()} | KINDS[kind]
    unders = [random_image(2, [WIDTH, HEIGHT], maxval, alpha=alpha) for alpha in (False, True)]
    reads = [{"op": "image", "path": save(render, f"{k}.pam", unders[k], maxval, alpha=k)} for k in (0, 1)]
    new = op | {"size": [WIDTH, HEIGHT], "maxval": maxval, "alpha": True}
    alone, *laid = images(render, [[new], *([read, op] for read in reads)])
    expected = expected_gradient(kind, colors / maxval)
    assert abs(alone - expected)[alone[..., 3] > 0].max() <= 0.5001 / maxval
    for image, under in zip(laid, unders, strict=True):
        assert seen_error(image, over(expected, under)) <= 2 / maxval


def test_a_fade_to_transparent_keeps_its_hue(render):
    fade = {"op": "gradient", "size": [256, 1], "alpha": True, "to": [255, 0], "colors": ["transparent", "orange"]}
    samples = np.round(images(render, [[fade]])[0][0] * 255)
    assert (samples[1:, :3] == [255, 165, 0]).all()
    assert samples[:, 3].tolist() == list(range(256))
