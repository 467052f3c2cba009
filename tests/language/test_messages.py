"""A fault names its place, shows it and offers the nearest known word; one pass finds several."""

import pytest
from language_helpers import OPS, REST, SINKS, fault, faults_in, refused, with_line_field


def test_place_line_and_caret(render):
    assert refused(render, with_line_field("opactiy: 1")).stderr.splitlines()[:3] == [
        "job.yaml:6:5: error: line has no key 'opactiy'; did you mean 'opacity'?",
        "      opactiy: 1",
        "      ^",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_columns_count_letters(render, encoding, line_end):
    line = "ops: [{id: éé, op: fill, size: 4, color: rde}]"
    done = refused(render, f"# one\n{line}\n{SINKS}".replace("\n", line_end).encode(encoding))
    assert faults_in(done)[0][:2] == (2, line.index("rde") + 1)
    assert done.stderr.splitlines()[1:3] == ["  " + line, "  " + " " * line.index("rde") + "^"]


@pytest.mark.parametrize(
    ("job", "meant"),
    [
        ("sede: 1\n" + REST, "seed"),
        ("ops: [{op: gradeint, size: 4}]\n" + SINKS, "gradient"),
        ("ops: [{op: fill, size: 4, type: gary}]\n" + SINKS, "gray"),
        (with_line_field("color: crimsen"), "crimson"),
        (with_line_field("width: sqtr(4)"), "sqrt"),
        (with_line_field("launch: {block: 4, gird: 1}"), "grid"),
        ("params: {thick: 2}\n" + with_line_field("width: thik"), "thick"),
        ("params: {thick: 2}\n" + with_line_field("width: 1 + thik"), "thick"),
        (OPS + 'sinks: [{path: "{indx}.ppm"}]', "index"),
        ("ops: [{id: sky, op: fill, size: 4}]\nsinks: [{input: skye, path: a.ppm}]", "sky"),
        ("matrix: {side: [1], exclude: [{sid: 2}]}\n" + REST, "side"),
    ],
)
def test_did_you_mean(render, job, meant):
    assert f"did you mean '{meant}'?" in fault(render, job).text


def test_a_misspelt_param_in_a_colour(render):
    assert "the name 'ink'" in fault(render, "params: {ink: red}\n" + with_line_field("color: inkk")).text


def test_one_pass_reports_every_fault(render):
    job = """\
seed: 1
seed: 2
cuont: 3
params: {a: 1 / 0}
ops:
  - {op: gradeint}
  - {op: fill, size: [0, 4]}
  - {op: line, from: [0, 0]}
  - {op: blur, sigma: 1, input: nowhere}
sinks:
  - {path: a.jpg}
  - {path: ../b.ppm}
"""
    assert sorted(found.line for found in faults_in(refused(render, job))) == [2, 3, 4, 6, 7, 8, 9, 11, 12]


def test_one_pass_reports_the_faults_that_need_an_item(render):
    job = """\
ops:
  - {id: a, op: fill, size: 4, color: 300}
  - {id: b, op: fill, size: 4, launch: {block: [64, 64]}}
  - {id: c, op: fill, size: 4}
sinks:
  - {input: a, path: a.ppm}
  - {input: b, path: b.ppm}
  - {input: c, path: c.pgm}
"""
    assert [found.line for found in faults_in(refused(render, job))] == [2, 3, 8]


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("params: {a: b, b: c + 1, c: a}\n" + REST, "a -> b -> c -> a"),
        ("params: {red: red}\n" + REST, "quote it twice"),
        ("params: {index: 1}\n" + REST, "built-in"),
        ("params: {my-size: 1}\n" + REST, "cannot be a name"),
        ("matrix: {a: [1]}\nparams: {a: 2}\n" + REST, "both"),
        ("matrix: {a: []}\n" + REST, "no values"),
        ("matrix: {a: {range: [3, 3]}}\n" + REST, "empty"),
        ("matrix: {a: {range: [0, 3, 0]}}\n" + REST, "step of 0"),
        ("matrix: {a: [1], exclude: [{a: 1}]}\n" + REST, "every combination"),
        ("matrix: {a: [1], b: [a * 2]}\n" + REST, "move it to params"),
        ("matrix: {a: [1]}\ncount: a\n" + REST, "'a', which varies"),
        ("count: randrange(5)\n" + REST, "random draw"),
        ("params: {a: 1}\n" + with_line_field("let: {a: 2}"), "already"),
        (with_line_field("width: i + 1"), "repeat"),
        ("ops: [{op: blur, sigma: 1}]\n" + SINKS, "no image"),
        ("ops: [{id: a, op: fill, size: 4}, {id: a, op: fill}]\n" + SINKS, "duplicate id"),
        ("ops: [{id: a, op: fill, size: 4}, {op: fill, size: 4, input: a}]\n" + SINKS, "keep one"),
        ("ops: [{id: a, op: fill, input: b}, {id: b, op: fill}]\n" + SINKS, "a -> b -> a"),
        (OPS, "no sinks"),
        (OPS + 'sinks: [{path: "-"}]', "needs a format"),
        (OPS + "sinks: [{path: a.txt}]", "index-dump"),
        (OPS + "sinks: [{path: a.png, ascii: true}]", "no ASCII form"),
        (OPS + "sinks: [{path: a.pgm}]", "convert"),
        (OPS + 'sinks: [{path: "{index}.jsonl"}]', "cannot vary"),
    ],
)
def test_the_cause_is_named(render, job, cause):
    assert cause in fault(render, job).text
