"""Expressions and templates against Python's own arithmetic and formatting."""

import math
import random
from fractions import Fraction

import pytest
from language_helpers import LINE, OPS, fault, labels, params, with_line_field

from conftest import manifest

NAMES = {"a": 7.0, "b": -2.5, "c": 0.1}
FUNCTIONS = {
    "min": min,
    "max": max,
    "abs": abs,
    "sqrt": math.sqrt,
    "floor": lambda x: float(math.floor(x)),
    "ceil": lambda x: float(math.ceil(x)),
    "round": lambda x: float(math.floor(Fraction(x) + Fraction(1, 2))),
}


def random_expression(rng, depth):
    """With few parentheses, so that precedence decides."""
    if depth == 0:
        return rng.choice([*NAMES, "index", repr(float(rng.randrange(20))), repr(round(rng.uniform(0, 99), 2))])
    left, right = (random_expression(rng, rng.randrange(depth)) for _ in range(2))
    forms = [f"{left} {operator} {right}" for operator in ("+", "-", "*", "/", "//", "%")]
    forms += [f"({rng.choice(forms)})", f"-{left}", f"{rng.choice(['min', 'max'])}({left}, {right})"]
    forms += [f"{rng.choice(['abs', 'sqrt', 'floor', 'ceil', 'round'])}({left})"]
    return rng.choice(forms)


def values_of(render, texts):
    [found] = params(render, {"params": {f"p{n}": text for n, text in enumerate(texts)}})
    return [found[f"p{n}"] for n in range(len(texts))]


@pytest.mark.parametrize("seed", range(4))
def test_arithmetic_is_pythons_to_the_bit(render, seed):
    rng = random.Random(seed)
    expected = {}
    while len(expected) < 800:
        text = random_expression(rng, 6)
        try:
            expected[text] = [eval(text, FUNCTIONS | NAMES | {"index": float(index)}) for index in range(3)]
        except (ZeroDivisionError, ValueError):
            continue
    items = params(render, {"count": 3, "params": NAMES | {f"p{n}": text for n, text in enumerate(expected)}})
    assert {text: [float(item[f"p{n}"]) for item in items] for n, text in enumerate(expected)} == expected


def test_powers_bind_and_round_as_in_python(render):
    texts = ["-2 ** 2", "2 ** 3 ** 2", "2 ** -2", "(-2) ** 3", "2 * 3 ** 2", "0 ** 0", "10 ** 15", "9 ** 0.5"]
    assert values_of(render, texts) == [eval(text) for text in texts]
    rng = random.Random(5)
    texts = [f"{rng.uniform(0, 50)} ** {rng.uniform(-9, 9)}" for _ in range(300)]
    assert values_of(render, texts) == pytest.approx([eval(text) for text in texts], rel=1e-13, abs=0)


def test_round_takes_halves_up(render):
    halves = [0.5, 1.5, 2.5, -0.5, -1.5, 0.49999999999999994]
    assert values_of(render, [f"round({x})" for x in halves]) == [1, 2, 3, 0, -1, 0]


def test_angles_are_degrees(render):
    assert values_of(render, ["sin(30)", "cos(60)", "sin(180)", "cos(-180)", "sin(450)"]) == [0.5, 0.5, 0, -1, 1]
    rng = random.Random(6)
    angles = [rng.uniform(-360, 360) for _ in range(400)]
    for function in (math.sin, math.cos):
        found = values_of(render, [f"{function.__name__}({angle})" for angle in angles])
        assert found == pytest.approx([function(math.radians(angle)) for angle in angles], rel=0, abs=2e-15)


def test_lists_and_words(render):
    given = {"size": [3, "2 + 2"], "last": "size[-1]", "ink": "[red, #00f][index % 2]", "deep": "[size, 1][0][0]"}
    assert params(render, {"count": 2, "params": given}) == [
        {"size": [3, 4], "last": 4, "ink": ink, "deep": 3} for ink in ("red", "#00f")
    ]


def test_dimensions_are_a_list(render):
    job = {"matrix": {"size": ["640x480", "33x7"], "exclude": [{"size": [33, 7]}]}, "params": {"h": "size[1]"}}
    assert params(render, job) == [{"size": [640, 480], "h": 480}]
    assert params(render, job, "--set", "size=8x6") == [{"size": [8, 6], "h": 6}]
    words = ["0x10", "2x02", "2x", "2x2x2", "2x2b", "2x2.png", "12345678901x1"]
    assert values_of(render, words) == words


def test_numbers_colours_and_choices_may_be_expressions(render):
    job = {
        "matrix": {"how": ["midpoint", "slope"]},
        "params": {"end": [5, 6], "level": 100},
        "ops": [LINE | {"to": "end", "algorithm": "how", "color": ["level", "level * 2", "index"]}],
    }
    shapes = [item["shapes"][0] for item in labels(render, job)]
    assert [(shape["to"], shape["algorithm"], shape["color"]) for shape in shapes] == [
        ([5, 6], "midpoint", [100, 200, 0]),
        ([5, 6], "slope", [100, 200, 1]),
    ]


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("1 + 4 ", "/ (2 - 2)", "division by zero"),
        ("4 ", "// 0", "division by zero"),
        ("4 ", "% index", "division by zero"),
        ("1 + ", "sqrt(-1)", "not a finite number"),
        ("10 ", "** 400", "not a finite number"),
        ("2 * ", "1e999", "too large"),
        ("2 * ", "wide", "'wide' is not a number"),
        ("2 ", "^ 3", "a power is written **"),
        ("2 ", "? 3", "a if c else b"),
        ("2 if index", "", "else"),
        ("2 if ", "indx else 3", "did you mean 'index'"),
        ("1.5 ", "& 1", "whole numbers"),
        ("1 ", "<< -1", "0 or more"),
        ("([1, 2]) ", "+ [1, 2, 3]", "2 and 3"),
        ("2 * ", "$index", "without $"),
        ("2 * ", "pi", "degrees"),
        ("50", "%", "0.5"),
        ("(2 + 3", "", "')'"),
        ("2 + ", "* 3", "expected a number"),
        ("2 + ", "abs(1, 2)", "abs(x)"),
        ("2 + ", "randint(1, 2)", "randrange(a, b + 1)"),
        ("2 + ", "randrange(1.5)", "whole"),
        ("2 + ", "randrange(3, 3)", "nothing to pick"),
        ("2 + ", "choice([])", "nothing to pick"),
        ("2 + [1, 2]", "[2]", "no element 2"),
    ],
)
def test_a_fault_points_into_the_expression(render, quote, before, after, cause):
    found = fault(render, with_line_field(f"width: {quote}{before}{after}{quote}"))
    assert cause in found.text
    assert found[:2] == (6, len(f"    width: {quote}{before}") + 1)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("repeat: 6 / (n + 1)", "whole number, not 1.5"),
        ("width: 1 + abs(1 / (n - 3))", "division by zero"),
        ("width: 1 + sqrt(2 - n)", "not a finite number"),
    ],
)
def test_a_fault_names_its_item(render, field, cause):
    job = "matrix: {n: [1, 2, 3]}\n" + with_line_field(field).replace("a.ppm", '"{n}.ppm"')
    done = render("check", render.write(job).name, status=2)
    assert "error: item 2 (n = 3): " in done.stderr
    assert cause in done.stderr


def test_a_fault_shows_an_axis_of_lists(render):
    job = "matrix: {s: [4x4, [0, 4]]}\nops: [{op: fill, size: s}]\nsinks: [{path: '{s}.ppm'}]"
    assert "error: item 1 (s = [0, 4]): size must be" in render("check", render.write(job), status=2).stderr


@pytest.mark.parametrize(
    ("formats", "values"),
    [
        (["", ":05", ":5", ":03d", ":.2f", ":07.1f", ":.0f"], [0, 7, -42, 123456]),
        (["", ":.2f", ":08.3f", ":.0f"], [0.1, 2.5, -1.005, 1234.5678, 1e-07]),
        ([""], ["word", "線 é"]),
    ],
)
def test_templates_format_as_python_does(render, formats, values):
    template = "{{v}}" + "_".join(f"{{v{form}}}" for form in formats) + ".ppm"
    out = render.job({"matrix": {"v": values}, "ops": [LINE], "sinks": [{"path": template}]})
    assert [entry["path"] for entry in manifest(out)[1]] == [template.format(v=value) for value in values]


def test_a_template_joins_a_list_with_x(render):
    assert (render.job("params: {size: [640, 480]}\n" + OPS + 'sinks: [{path: "{size}.ppm"}]') / "640x480.ppm").exists()


@pytest.mark.parametrize(
    ("placeholder", "cause"),
    [
        ("{index", "never closed"),
        ("{index:x}", "unknown format"),
        ("{index+1}", "in a param"),
        ("{}", "unknown name"),
        ("{half:03}", "whole number"),
        ("{word:03}", "needs a number"),
    ],
)
def test_a_fault_points_into_the_template(render, placeholder, cause):
    found = fault(render, "params: {half: 0.5, word: red}\n" + OPS + f'sinks:\n  - path: "ab{placeholder}.ppm"')
    assert cause in found.text
    assert found[:2] == (4, len('  - path: "ab') + 1)
