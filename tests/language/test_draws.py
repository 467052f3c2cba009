"""Draws against Philox4x32-10 and the keying in docs/sweeps.md."""

import hashlib
import math
import statistics
from collections import Counter

import pytest
from language_helpers import LINE, labels, params

from conftest import manifest
from reference import philox

MASK = 0xFFFFFFFF


class Draw:
    def __init__(self, seed, index, owner, field, ordinal=0, repetition=0):
        site = int.from_bytes(hashlib.sha256(f"{owner}\0{field}\0{ordinal}\0".encode()).digest()[:8], "big")
        words = philox((index, repetition, site & MASK, site >> 32), (seed & MASK, seed >> 32))
        self.first, self.second = words[1] << 32 | words[0], words[3] << 32 | words[2]

    def uniform(self, low, high):
        return low + (high - low) * ((self.first >> 11) / 2**53)

    def randrange(self, start, stop):
        return start + (self.first * (stop - start) >> 64)

    def choice(self, *options):
        return options[self.randrange(0, len(options))]

    def normal(self, mean, deviation):
        radius = math.sqrt(-2 * math.log(1 - self.uniform(0, 1)))
        return mean + deviation * radius * math.cos(math.tau * (self.second >> 11) / 2**53)


@pytest.mark.parametrize("seed", [0, 7, 2**64 - 1])
def test_draws_in_params(render, seed):
    given = {
        "u": "uniform(-3, 9)",
        "r": "randrange(1000)",
        "s": "randrange(-5, 2 ** 50)",
        "n": "normal(10, 2)",
        "c": "choice(red, 2, [3, 4])",
        "listed": "choice([5, 6, 7])",
        "nested": "uniform(randrange(5), 9)",
    }
    items = params(render, {"seed": seed, "count": 50, "params": given})
    assert len(items) == 50
    for index, item in enumerate(items):
        draws = {name: Draw(seed, index, "param", name) for name in given}
        assert item == {
            "u": draws["u"].uniform(-3, 9),
            "r": draws["r"].randrange(0, 1000),
            "s": draws["s"].randrange(-5, 2**50),
            "n": pytest.approx(draws["n"].normal(10, 2), rel=0, abs=1e-13),
            "c": draws["c"].choice("red", 2, [3, 4]),
            "listed": draws["listed"].choice(5, 6, 7),
            "nested": draws["nested"].uniform(Draw(seed, index, "param", "nested", 1).randrange(0, 5), 9),
        }


STROKES = {
    "op": "line",
    "repeat": 70,
    "let": {"x": "uniform(0, 8)"},
    "from": ["randrange(99)", "randrange(99)"],
    "to": ["x", "x"],
    "colour": "randrange(256)",
}
BLANK = {"op": "fill", "size": 8}


def test_draws_in_ops(render):
    items = labels(render, {"seed": 5, "count": 2, "ops": [BLANK, STROKES | {"id": "named"}, STROKES]})
    assert [len(item["shapes"]) for item in items] == [140, 140]
    for index, item in enumerate(items):
        for place, shape in enumerate(item["shapes"]):
            key = (5, index, "op:named" if place < 70 else "op#1")
            i = place % 70
            assert shape["from"] == [Draw(*key, "from", ordinal, i).randrange(0, 99) for ordinal in (0, 1)]
            assert shape["to"] == [Draw(*key, "let.x", 0, i).uniform(0, 8)] * 2
            assert shape["color"] == [Draw(*key, "color", 0, i).randrange(0, 256)] * 3


def test_draws_in_sinks(render):
    sinks = [{"path": "a{index}.png"}, {"path": "{index}.ppm", "ascii": "choice(no, yes)"}]
    out = render.job({"count": 20, "ops": [LINE], "sinks": sinks})
    found = [(out / f"{index}.ppm").read_bytes()[:2] for index in range(20)]
    assert found == [Draw(0, index, "sink#1", "ascii").choice(b"P6", b"P3") for index in range(20)]
    assert len(manifest(out)[1]) == 40


def test_a_named_op_or_another_field_moves_no_draw(render):
    [before] = labels(render, {"ops": [BLANK, STROKES]})
    [after] = labels(render, {"ops": [BLANK, STROKES | {"id": "new"}, {"width": "uniform(1, 3)"} | STROKES]})
    assert [shape | {"width": 1} for shape in after["shapes"][70:]] == before["shapes"]
    assert [shape["from"] for shape in after["shapes"][:70]] != [shape["from"] for shape in before["shapes"]]


def test_order_of_params_subsets_and_count_move_no_draw(render):
    draw = "uniform(0, 1)"
    whole = params(render, {"count": 9, "params": {"b": draw, "c": draw}})
    assert len({value for item in whole for value in item.values()}) == 18
    some = params(render, {"count": 99, "params": {"c": draw, "a": draw, "b": draw}}, "--only", "2,7-8")
    assert [{"b": item["b"], "c": item["c"]} for item in some] == [whole[2], whole[7], whole[8]]


def distance_from(samples, cdf):
    """Kolmogorov's statistic, scaled so that 1.95 is passed once in a thousand."""
    count = len(samples)
    return math.sqrt(count) * max(abs(cdf(x) - (n + 0.5) / count) for n, x in enumerate(sorted(samples)))


def test_distributions(render):
    given = {"u": "uniform(2, 6)", "n": "normal(1, 3)", "r": "randrange(3, 9)", "c": "choice(p, q, s)"}
    items = params(render, {"count": 6000, "params": given})
    columns = {name: [item[name] for item in items] for name in given}
    assert distance_from(columns["u"], lambda x: (x - 2) / 4) < 1.95
    assert distance_from(columns["n"], statistics.NormalDist(1, 3).cdf) < 1.95
    assert Counter(columns["r"]) == pytest.approx(dict.fromkeys(range(3, 9), 1000), abs=110)
    assert Counter(columns["c"]) == pytest.approx(dict.fromkeys("pqs", 2000), abs=140)
    assert abs(statistics.correlation(columns["u"], columns["n"])) < 0.05
    assert abs(statistics.correlation(columns["u"][1:], columns["u"][:-1])) < 0.05
