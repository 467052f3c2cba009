"""Every kind of gradient, against exact fractions."""

from random import Random

import pytest
from pixel_cases import MAXVALS, check, pictures, random_canvas, random_color, random_point


def random_ramp(rng, kind, stop_count=None):
    canvas = random_canvas(rng, 16)
    op = {"op": "gradient", "kind": kind, "colors": [random_color(rng, canvas) for _ in range(rng.randint(2, 6))]}
    if stop_count:
        op["stops"] = sorted(rng.randint(0, stop_count) / stop_count for _ in op["colors"])
    step = rng.choice([1, 1, 1 / 2, 1 / 8])
    start, end = (random_point(rng, canvas["size"], step) for _ in range(2))
    if kind == "linear" and start != end and rng.random() < 0.7:
        op |= {"from": start, "to": end}
    if kind == "radial":
        op |= rng.choice([{}, {"center": start}, {"center": start, "radius": rng.randint(1, 30) / 2}])
    return [op | canvas]


def test_axes(render):
    rng = Random(1)
    cases = [[{"op": "gradient"} | random_canvas(rng, 70)] for _ in range(100)]
    check(render, cases + [[{"op": "gradient", "size": size, "maxval": 65535}] for size in ([70001, 2], [2, 70001])])


@pytest.mark.parametrize("kind", ["linear", "radial"])
@pytest.mark.parametrize("stop_count", [None, 8, 10], ids=["even", "eighths", "tenths"])
def test_ramps(render, kind, stop_count):
    rng = Random(2)
    check(render, [random_ramp(rng, kind, stop_count) for _ in range(60)])


def test_corners(render):
    rng = Random(3)
    canvases = [random_canvas(rng, 40) for _ in range(100)] + [{"size": [701, 301], "maxval": 65535}]
    corners = {"op": "gradient", "kind": "corners"}
    check(render, [[corners | each | {"colors": [random_color(rng, each) for _ in range(4)]}] for each in canvases])


def test_a_ramp_as_long_as_the_levels_has_each_once(render):
    ramp = {"op": "gradient", "type": "gray", "colors": ["black", "white"]}
    cases = [[ramp | {"size": [top + 1, 1], "to": [top, 0], "maxval": top}] for top in MAXVALS]
    for top, picture in zip(MAXVALS, pictures(render, cases), strict=True):
        assert picture.samples.ravel().tolist() == list(range(top + 1))


def test_halves_round_up_on_rising_and_falling_ramps(render):
    ramps = [(top, colors) for top in (3, 7, 49, 100) for colors in ([0, top], [top, 0], [0, top, 0, top])]
    ramp = {"op": "gradient", "type": "gray"}
    check(render, [[ramp | {"size": [1, 2 * top * (len(colors) - 1) + 1], "colors": colors}] for top, colors in ramps])


def test_a_hard_step_starts_at_its_stop(render):
    step = {"op": "gradient", "size": [1, 101], "type": "gray", "colors": [10, 10, 200, 200]}
    cases = [[step | {"stops": [0, row / 100, row / 100, 1]}] for row in range(101)]
    for row, picture in enumerate(pictures(render, cases)):
        assert picture.samples.ravel().tolist() == [10] * row + [200] * (101 - row), row


def test_halves_round_up_between_decimal_stops(render):
    ramp = {"op": "gradient", "size": [1, 101], "type": "gray"}
    pairs = [[row / 100, (row + 2) / 100] for row in range(99)]
    check(render, [[ramp | {"stops": stops, "colors": colors}] for stops in pairs for colors in ([0, 255], [255, 0])])
