"""Valid YAML that does not say what its author meant is named, and a correct job gets no warning."""

import pytest
from language_helpers import OPS, REST, SINKS, fault, refused


def op(name, *fields, top=""):
    return top + f"ops:\n  - op: {name}\n    size: 8\n" + "".join(f"    {field}\n" for field in fields) + SINKS


def color(text, *more, top=""):
    return op("fill", f"color: {text}", *more, top=top)


def text(value, top=""):
    return op("text", f"text: {value}", top=top)


def dot(*fields, top=""):
    return op("rect", "center: [1, 1]", "extent: 1", *fields, top=top)


def path(value, top=""):
    return top + OPS + f"sinks:\n  - path: {value}\n"


def axis(values):
    return path("'{index}.ppm'", f"matrix:\n  n: {values}\n")


def param(value):
    return f"params:\n  p: {value}\n" + REST


WARNED = [
    (dot("when: ! flag", top="params: {flag: true}\n"), "write not"),
    (axis("\n    - 64\n     - 32\n    - 16"), "indented too far"),
    (axis("[-10 -5, 0]"), "put a comma"),
    ("params: {s: 9007199254740993}\nseed: s\n" + REST, "rounded"),
    ("version: 2\nparams: {s: 9007199254740993}\nseed: s\n" + REST, "rounded"),
    (op("noise", "seed: 9007199254740993"), "rounded"),
    (param("12345678901234567890"), "rounded"),
    ("seed: 2024-01-05\n" + REST, "as arithmetic"),
    (dot("angle: 0-90"), "uniform(a, b)"),
    (axis("[1,000, 2,000]"), "the comma makes 1,000 two values"),
    (axis("[500, 1,500]"), "write 1500"),
    (axis("[10,000]"), "comma"),
    (axis("[1,000,000]"), "comma"),
    (axis("[0,5, 1, 2]"), "write 0.5"),
    (axis("[1,5, 2,5]"), "write 1.5"),
    (axis('"[1,000, 2]"'), "comma"),
    (param("uniform(1,000)"), "comma"),
    (param("[max(1,000, 5)]"), "comma"),
    (dot("repeat: 10.000"), "write thousands as 10000"),
    ("params: {n: 1.000}\ncount: n\n" + REST, "decimal point"),
    (color("000080"), '"#000080"'),
    (color("'00e000'", "maxval: 65535"), '"#00e000"'),
    (color("080"), '"#080"'),
    (color("choice(red, 000080)"), '"#000080"'),
    (color("ink", top="version: 2\nmatrix: {ink: ['000080']}\n"), '"#000080"'),
    (op("gradient", "colors: [white, 000080]"), '"#000080"'),
    (color("[1.0, 0.0, 0.0]"), "samples run to 255"),
    (color("[0, 1, 0]"), "samples run to 255"),
    (color("1.0"), "samples run to 255"),
    (color("[uniform(0, 1), uniform(0, 1), 0]"), "samples run to 255"),
    (color("ink", top="params: {ink: [1.0, 1.0, 0]}\n"), "samples run to 255"),
    (color("choice(inks)", top="params: {inks: [[1.0, 1.0, 0], red]}\n"), "samples run to 255"),
    (color("c", "let: {c: [1.0, 0, 0]}"), "samples run to 255"),
    (color("[255, 0, 0, 1]"), "all but clear"),
    (color("[255, 128, 0]", "maxval: 65535"), "samples run to 65535"),
    (text("Item #1"), "# starts a comment"),
    (text("Item # 1"), "# starts a comment"),
    (text("Hello #world"), "# starts a comment"),
    (text("Go #team go"), "# starts a comment"),
    (text('"{t}"', "params:\n  t: Hello #world\n"), "just 'Hello'"),
    (color('"[1.0, 0, 0]"'), "samples run to 255"),
    (color("uniform(0.2, 0.8)"), "samples run to 255"),
    (color("[1 / 2, 0, 1]"), "samples run to 255"),
    (param("1234e56"), "1234e56 is the number"),
    (dot("label: cell #3 of 9"), "# starts a comment"),
    (param("Issue #12"), "# starts a comment"),
    (param("Room #12b") + "out: run #2\n", "just 'run'"),
    (text('"choice(cat, dog)"'), "params or let"),
    (text('"No. randrange(9)"'), "params or let"),
    (text("word", "params: {word: cat}\n"), '"{word}"'),
    (text("index + 1"), "params or let"),
    (path("frame_%05d.ppm"), "{index:05}"),
    (path("a_$index.ppm"), "{index:05}"),
    (path("a\u200b.ppm"), "zero-width space (U+200B)"),
    (path("a\u00a0b.ppm"), "no-break space"),
    (dot("label: cat\u00a0"), "no-break space"),
    (axis("[cat, \ufeffcat]"), "byte-order mark"),
    (param("my\u00adset"), "soft hyphen"),
    ("params: {w\u200e: 1}\n" + REST, "direction mark"),
    (dot("when: shape == sqaure", top="matrix: {shape: [square]}\n"), "never has the value 'sqaure'"),
    (dot("when: dsic != kind", top="params:\n  kind: choice(disc, box)\n"), "never has the value 'dsic'"),
    (dot("let:\n      k: choice([a, b], weights=[1, 2])", "when: k == 'c'"), "never has the value 'c'"),
    (op("formula", "color: 127 + 127 * sin(6.2832 * x / 4)"), "sin() takes degrees"),
    (dot("angle: 9 * cos(index * pi / 180)", top="params: {pi: 3.14159}\n"), "cos() takes degrees"),
    (op("formula", "color: [x / width, y / height, 0]"), "all but black"),
    (op("formula", "color: 0.5 + 0.5 * sin(40 * x)", "maxval: 65535"), "all but black"),
    (op("path", "d: M0 0 L5 5 M1 0 h3"), "give it a width"),
    (dot("avoid: {overlap: 0}"), "has no repeat"),
    (dot("keypoints: [[1, 1]]"), "give this op a label"),
]


@pytest.mark.parametrize(("job", "warning"), WARNED, ids=range(len(WARNED)))
def test_a_slip_gets_one_warning(render, job, warning):
    lines = [line for line in render("check", render.write(job).name).stderr.splitlines() if ": warning: " in line]
    assert len(lines) == 1, lines
    assert warning in lines[0]
    assert lines[0].startswith("job.yaml:")


CORRECT = [
    *map(axis, ["[1,2,3]", "[640,480]", "[0,128,255]", "[1,10,100,1000]", "[[1,2], [3,4]]", "[0,0, 10,20]"]),
    *map(axis, ["[0.5, 1.0, 1e3, 1_000]", "[0.25,0.50, 0.75]", "[255, 128,255]", "[1920x1080,640x480]"]),
    *map(param, ["640-1", "16/9", "2 ** 60", "9007199254740992", "1e20", "5 #3 before", "index * 2 #720", "a # 2"]),
    *map(color, ["[255,000,000]", "1", "0", "000000", "128", "[0, 0, 0]", '"#000080"', "red #f00", "[1, 2, 3]"]),
    *map(color, ["255 * uniform(0, 1)", "100000 // 1000", "[255, 0, 0, 128]"]),
    color("[1, 0, 0]", "maxval: 1"),
    color("1.0", "type: bit"),
    color("[1, 0, 0]", "maxval: m", top="params: {m: 3}\n"),
    color("[65535, 255, 0]", "maxval: 65535"),
    *map(text, ["Hello # a comment", '"Item #1"', '"Item" #1', "C# rocks", "sin(30)", "f(x)"]),
    *map(text, ['"index"', "file(s)", '"{index} of 9"', "index of items", "Item  #1"]),
    *(dot(f"label: {label}") for label in ("👨\u200d👩\u200d👧", "می\u200cخواهم", "10\u00a0kg")),
    dot("angle: 90-45", "width: 1\u00a0+\u00a02", "repeat: 1.0"),
    dot("when: kind == box", top="params:\n  kind: choice(disc, box)\n"),
    dot("when: mode == test", top="params: {mode: train}\n"),
    dot("let:\n      k: choice(a, other)", "when: k == c", top="params: {other: c}\n"),
    *(
        dot(f"angle: {angle}")
        for angle in ("sin(index * 180 / 3.14159)", "sin(index / 3.14159 * 180)", "3.14 * sin(9)")
    ),
    *(op("formula", f"color: {color}") for color in ("x > 3", "255 * exp(-9 * (x * x + y * y))", "x", "0")),
    op("formula", "color: x / width", "type: bit"),
    op("path", "d: M0 0 L5 5", "width: 1"),
    op("path", "d: M0 0 L5 5 h-4"),
    dot("avoid: {outside: 0}"),
    dot("avoid: {overlap: 0}", "repeat: 2"),
    path("100%.ppm"),
    path("'{v}.ppm'", "matrix: {v: [0.50, 1.0]}\n"),
    "version: 2\n" + param("12345678901234567891"),
]


@pytest.mark.parametrize("job", CORRECT, ids=range(len(CORRECT)))
def test_a_correct_job_gets_none(render, job):
    assert "warning" not in render("check", render.write(job)).stderr


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (op("circle"), "did you mean 'ellipse'"),
        (op("Rectangle"), "did you mean 'rect'"),
        *((dot(field), "drop the unit") for field in ("width: 10px", "angle: -45deg", "angle: 45°", "width: 2 px")),
        (op("ellipse", "center: [1, 1]", "radius: 10 px"), "drop the unit"),
        (dot("width: w", top="params: {w: 3pt}\n"), "drop the unit"),
        (dot("opacity: 50%"), "0.5"),
        ("count: 10k\n" + REST, "10_000"),
        *((f"count: {count}\n" + REST, "without separators") for count in ("1 000", "1'000", "1\u202f000")),
        ("count: 1.000.000\n" + REST, "one decimal point"),
        ("params: {n: 1,000}\n" + REST, "comma"),
        ("ops: [{op: text, size: 9, text: Hello, world}]\n" + SINKS, "quote text"),
        ("ops: [{op: text, size: 9, text: Item #1}]\n" + SINKS, "# starts a comment"),
        (text("#1"), "# starts a comment"),
        *((color(value), '"#ff0000"') for value in ("ff0000", "0xff0000")),
        (color("[0.2, 0.4, 0.6]"), "not to 1"),
        (color("[255, 0, 0, 0.5]"), "not to 1"),
        (color("hsl(0, 1, 1)"), "[r, g, b]"),
        (path("a.png\u00a0"), "no-break space (U+00A0) at the end"),
        (color("red\u200b"), "zero-width space"),
        (op("fill\u200b"), "zero-width space"),
        (dot("angle: \u20135"), "dash"),
        ("ops: [{op: image, path: a\u200b.pgm}]\n" + SINKS, "zero-width space"),
        (op("rect", "center: [1, 1] + 2"), "quote an expression"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_an_error_names_the_cause(render, job, cause):
    assert cause in fault(render, job).text


def test_hexadecimal_digits_over_the_maxval(render):
    assert '"#800000"' in refused(render, color("800000")).stderr
