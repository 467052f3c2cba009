"""Conditions, bits, lists, comprehensions and weighted draws against tests/reference/expressions.py."""

import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from language_helpers import LINE, REST, fault, labels, params, with_line_field

from reference.expressions import Expression, NoValueError


def values_of(render, texts, **names):
    [found] = params(render, {"version": 2, "params": names | {f"p{n}": text for n, text in enumerate(texts)}})
    return [found[f"p{n}"] for n in range(len(texts))]


def random_number(rng, depth, names):
    """With few parentheses, so that precedence decides."""
    if depth <= 0:
        return rng.choice([*names, *names, str(rng.randrange(9)), "0.75", "uniform(-3, 3)", "randrange(5)"])

    def number():
        return random_number(rng, rng.randrange(depth), names)

    def items():
        return random_list(rng, rng.randrange(depth), names)

    forms = [
        lambda: f"{number()} {rng.choice(['+', '-', '*', '/', '//', '%', '&', '|', '>>'])} {number()}",
        lambda: f"({number()} << randrange(4))",
        lambda: f"{number()} {rng.choice(['<', '<=', '>', '>=', '==', '!=', 'and', 'or'])} {number()}",
        lambda: f"(not {number()})",
        lambda: f"({number()} if {number()} else {number()})",
        lambda: f"({number()} if {number()} else {number()} if {number()} else {number()})",
        lambda: f"{rng.choice(['clamp', 'mix'])}({number()}, {number()}, {number()})",
        lambda: f"{rng.choice(['xor', 'hypot', 'min'])}({number()}, {number()})",
        lambda: f"{rng.choice(['sum', 'len', 'max', 'hypot'])}({items()})",
        lambda: f"({items()})[randrange(-2, 2)]",
        lambda: f"choice([{number()}, 7, {number()}], weights=[1, i % 3, 0.5])",
    ]
    return rng.choice(forms)()


def random_list(rng, depth, names):
    def number(more=()):
        return random_number(rng, depth - 1, [*names, *more])

    def items(more=()):
        return random_list(rng, depth - 1, [*names, *more])

    if depth <= 0:
        return rng.choice(["pair", f"[{number()}, {number()}]", "range(i % 4)"])
    forms = [
        lambda: f"[{number('k')} for k in {items()}]",
        lambda: f"[{number('m')} for m in range(3) if {number('m')}]",
        lambda: f"[{number('km')} for k in {items()} for m in {items('k')}]",
        lambda: f"({items()} {rng.choice('+-*/')} {rng.choice([items(), f'({number()})'])})",
        lambda: f"floor(-{items()})",
    ]
    return rng.choice(forms)()


@pytest.mark.parametrize(("seed", "isa"), [(0, ""), (1, "avx2"), (2, "portable")])
def test_columns_of_random_expressions_match_the_reference(render, seed, isa):
    rng = random.Random(seed)
    repeat = 70
    ops, expected = [], []
    while len(ops) < 150:
        text = f"({rng.choice([random_number, random_list])(rng, 4, ['i', 'i', 'a', 'half'])})"
        expression = Expression(text, f"op#{len(ops) + 1}", "let.v")
        try:
            rows = [{"i": float(i), "a": 6.0, "half": i / 2, "pair": [2.0, -0.5]} for i in range(repeat)]
            expected += [expression(names, seed, 0, i) for i, names in enumerate(rows)]
        except NoValueError:
            continue
        ops.append(LINE | {"size": None, "repeat": repeat, "let": {"v": text, "half": "i / 2"}, "label": "v"})
        del ops[-1]["size"]
    job = {"seed": seed, "params": {"a": 6, "pair": [2, -0.5]}, "ops": [{"op": "fill", "size": 8}, *ops]}
    done = render(render.write(job | {"sinks": [{"path": "-", "format": "json"}]}), env={"RENDER_ISA": isa})
    found = [shape["label"] for shape in json.loads(done.stdout, parse_int=float)["shapes"]]
    for place, op in enumerate(ops):
        rows = slice(place * repeat, (place + 1) * repeat)
        assert found[rows] == expected[rows], op["let"]["v"]


@pytest.mark.parametrize(
    ("form", "spans", "tolerance"),
    [
        ("exp({})", [(-700, 700)], 5e-16),
        ("exp({})", [(-1, 1)], 5e-16),
        ("log(2 ** {})", [(-1000, 1000)], 1e-12),
        ("log({})", [(0, 3)], 1e-15),
        ("tan({})", [(-80, 80)], 4e-15),
        ("atan2({}, {})", [(-9, 9), (-9, 9)], 1e-15),
        ("hypot({}, {})", [(-9, 9), (-9, 9)], 0),
    ],
)
def test_functions_are_accurate(render, form, spans, tolerance):
    rng = random.Random(1)
    texts = [form.format(*(rng.uniform(*span) for span in spans)) for _ in range(500)]
    expected = [Expression(text, "", "")({}) for text in texts]
    assert values_of(render, texts) == pytest.approx(expected, rel=tolerance, abs=0)


def test_plain_results_are_exact(render):
    exact = {"exp(0)": 1, "log(1)": 0, "tan(45)": 1, "tan(-225)": -1, "hypot(3, 4)": 5, "exp(-800)": 0}
    exact |= {"atan2(0, 0)": 0, "atan2(1, 1)": 45, "atan2(0, -1)": 180, "atan2(-2, 0)": -90, "atan2(-1, -1)": -135}
    exact |= {"atan2(1e308, 1e308)": 45, "-7 >> 1": -4, "-1 & 255": 255, "1 << 60": 2.0**60, "2 ** 60 % 7": 1}
    assert values_of(render, list(exact)) == list(exact.values())
    assert values_of(render, ["log(5e-324)"]) == [pytest.approx(math.log(5e-324), rel=1e-15)]


def test_words_paths_and_ranges(render):
    cases = {
        "len('naïve')": 5,
        "stem('a/b/photo.v2.jpg')": "photo.v2",
        "stem('.hidden')": ".hidden",
        "folder('objects/nut/1.png')": "nut",
        "folder('1.png')": "",
        "range(0, 0.4, 0.1)": [0, 0.1, 0.2, 0.3],
        "ink == red": 1,
        "ink < 'sea'": 1,
        "1 if on else 2": 2,
        "on == (1 > 2)": 1,
        "3 * true": 3,
        "sum([[1, 2], [3, 4]])": [4, 6],
        "[[0, 0], [1, 2]] * 2 + 1": [[1, 1], [3, 5]],
        "[ink for ink in [1, 2]]": [1, 2],
    }
    assert values_of(render, list(cases), ink="red", on=False) == list(cases.values())


def test_only_the_branch_taken_can_fail(render):
    texts = ["(1 / 0 if 0 else 2)", "(n and 1 / n)", "(1 if n == 0 else sqrt(-1))", "[1 / 0 for k in range(n)]"]
    assert values_of(render, texts, n=0) == [2, 0, 1, []]
    assert "division by zero" in fault(render, "params: {n: 1, a: (1 / 0 if n else 2)}\n" + REST).text


def test_a_comprehension_needs_no_quotes(render):
    job = "params:\n  a: [max(k, 1) * 2 for k in range(3)]\nops: [{op: fill, size: 1}]\nsinks: [{path: a.json}]"
    assert json.loads((render.job(job) / "a.json").read_bytes())["params"] == {"a": [2, 2, 4]}


def test_weights_set_the_odds(render):
    found = params(render, {"count": 4000, "params": {"c": "choice(a, b, z, d, weights=[1, 3, 0, 4])"}, "seed": 1})
    assert Counter(item["c"] for item in found) == pytest.approx({"a": 500, "b": 1500, "d": 2000}, abs=110)


def test_a_computed_sample_is_rounded_and_clamped(render):
    colors = [["255 / 2", "200 * 2", "0 - 5"], "level * 1.5", "mix([0, 0, 0], [255, 10, 1], 0.5)", "share"]
    ops = [LINE | {"color": colors[0]}] + [
        {"op": "rect", "center": [0, 0], "extent": 1, "color": c} for c in colors[1:]
    ]
    [item] = labels(render, {"params": {"level": 201, "share": "level / 2"}, "ops": ops})
    assert [shape["color"] for shape in item["shapes"]] == [[128, 255, 0], [255] * 3, [128, 5, 1], [101] * 3]


@pytest.mark.parametrize("color", ["300", "12.5", "[0, 0, -1]", "level", "choice(300, 400)"])
def test_a_typed_sample_is_not(render, color):
    assert "color" in fault(render, "params: {level: 256}\n" + with_line_field(f"color: {color}")).text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("len(range(10 ** 9))", "1 million values"),
        ("len([[k, k] for k in range(500000)])", "1 million values"),
        ("sum([sum(range(10 ** 6 - k)) for k in range(10 ** 6)])", "20 million steps"),
        ("[1" + " for k in [1]" * 9 + "]", "8 deep"),
        ("[1 for j in [1" + " for k in [1]" * 9 + "]]", "8 deep"),
        ("(" + "not " * 99 + "1)", "depth limit"),
        ("(" + "1 if index else " * 99 + "1)", "depth limit"),
        ("(0 < " * 20 + "index" + " < 1)" * 20, "10,000 operations"),
        ("[k for k in 5]", "goes through a list"),
        ("choice([1, 2], weights=[1])", "a weight for each"),
        ("choice([1, 2], weights=[0, 0])", "add up"),
        ("choice([1, 2], weights=[2, -1])", "0 or more"),
        ("log(0)", "not a finite number"),
        ("tan(90)", "not a finite number"),
        ("min([])", "a list of numbers"),
        ("(indx == one)", "did you mean 'index'"),
    ],
)
def test_refused_by_its_cause(render, text, cause):
    assert cause in fault(render, f'params: {{a: "{text}"}}\n' + REST).text


@pytest.mark.parametrize(
    ("points", "other"),
    [([[0, 0], [10, 0]], [100, 200]), ([[0, 1], [2, 3], [4, 5]], [7, 9]), ([[[1, 2], [3, 4]]] * 2, [[5, 6], [7, 8]])],
)
def test_a_point_goes_to_each_of_a_list_of_points_as_in_numpy(render, points, other):
    values = {"a": points, "b": other, "moved": "a + b", "mixed": "mix(b, a, 0.5)"}
    found = params(render, {"params": values})[0]
    assert found["moved"] == np.add(points, other).tolist() and found["mixed"] == (np.add(points, other) / 2).tolist()


def test_every_spelling_of_a_switch_equals_true_or_false(render):
    job = {"matrix": {"a": ["yes", "True", "ON", "no", "False", "maybe"]}}
    job["params"] = {"is": "(a == true)", "isnt": "(false == a)", "word": "(a == 'yes')"}
    found = [(one["is"], one["isnt"], one["word"]) for one in params(render, job)]
    assert found == [(1, 0, 1), (1, 0, 1), (1, 0, 0), (0, 1, 0), (0, 1, 0), (0, 0, 0)]
