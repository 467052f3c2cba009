"""Colours, fill, checker, bars, zone-plate and noise."""

from random import Random

import numpy as np
import pytest
from PIL import ImageColor
from pixel_cases import FORMS, check, pictures, random_canvas, random_color, random_point, random_source

from reference import philox


def test_the_reference_generator_gives_the_published_answers():
    assert philox([0] * 4, [0] * 2) == (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)
    assert philox([2**32 - 1] * 4, [2**32 - 1] * 2) == (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)


def test_every_css_name(render):
    check(render, [[{"op": "fill", "size": [1, 1], "color": name}] for name in sorted(ImageColor.colormap)])


def test_fill(render):
    rng = Random(1)
    canvases = [random_canvas(rng, 70) for _ in range(150)]
    cases = [[{"op": "fill", "color": random_color(rng, canvas)} | canvas] for canvas in canvases]
    check(render, cases + [[{"op": "fill", "size": [3, 2]} | form] for form in FORMS])


def test_checker(render):
    rng = Random(2)
    cases = [[{"op": "checker", "size": [33, 17]} | form] for form in FORMS]
    for canvas in (random_canvas(rng, 150) for _ in range(60)):
        cell = rng.choice([rng.randint(1, 9), [rng.randint(1, 40), rng.randint(1, 9)], 1048576])
        colors = [random_color(rng, canvas) for _ in range(rng.randint(2, 5))]
        cases.append([{"op": "checker", "cell": cell, "colors": colors} | canvas])
    check(render, cases)


@pytest.mark.parametrize("kind", ["smpte", "ebu"])
def test_bars(render, kind):
    rng = Random(3)
    canvases = [random_canvas(rng, 100) for _ in range(50)] + [{"size": [168, 12]} | form for form in FORMS]
    check(render, [[{"op": "bars", "kind": kind} | canvas] for canvas in canvases])


def test_zone_plate(render):
    rng = Random(4)
    cases = [[{"op": "zone-plate", "size": [64, 41]} | form] for form in FORMS]
    for canvas in (random_canvas(rng, 60) for _ in range(50)):
        fields = {"frequency": rng.uniform(0, 4), "center": random_point(rng, canvas["size"], 1 / 4, 50)}
        cases.append([{"op": "zone-plate"} | fields | canvas])
    check(render, cases)


@pytest.mark.parametrize("kind", ["uniform", "gaussian"])
def test_noise(render, kind):
    rng = Random(5)
    cases = []
    for canvas in (random_canvas(rng, 50) for _ in range(60)):
        op = {"op": "noise", "kind": kind, "seed": rng.getrandbits(rng.choice([4, 53])), "mono": rng.random() < 0.3}
        op |= rng.choice([{}, {"amount": rng.uniform(0, canvas.get("maxval", 1))}, {"amount": 0}])
        cases += [[op | canvas], [random_source(render, rng, canvas), op]]
    check(render, cases)


def test_noise_has_its_distribution_and_a_seed_per_op(render):
    noise = {"op": "noise", "size": [256, 256]}
    cases = [[noise], [noise], [noise | {"kind": "gaussian", "amount": 20}]]
    uniform, other, gaussian = (picture.samples.reshape(-1, 3) for picture in pictures(render, cases))
    counts = np.bincount(uniform.ravel(), minlength=256)
    assert 170 < ((counts - 768) ** 2 / 768).sum() < 350  # chi-squared with 255 degrees of freedom
    assert (gaussian.mean(), gaussian.std()) == pytest.approx((127.5, 20), abs=0.2)
    assert abs(np.corrcoef(np.hstack([uniform, other, gaussian]).T) - np.eye(9)).max() < 0.02
