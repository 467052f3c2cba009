"""YAML as people write it: forms that mean the same, and forms that are refused by their cause."""

import json

import pytest
import yaml
from language_helpers import LINE, OPS, REST, SINKS, fault, labels, params, refused, with_line_field

from conftest import manifest, snapshot

PLAIN = """\
seed: 3
matrix:
  n: [1, 2]
params:
  name: café 🙂
  x: n * 2 + 1
ops:
  - id: sky
    op: gradient
    size: [640, 4]
    type: gray
    colors: [black, white]
  - id: dot
    op: ellipse
    center: [x, 2]
    radius: uniform(1, 3)
    color: red
    antialias: true
  - id: map
    op: index-dump
    size: [4, 4]
    launch: {block: [2, 1], partial: false}
sinks:
  - {input: map, path: "{n}.txt", field: thread}
  - {input: sky, path: "{n}.pgm", ascii: true, layout: rows}
  - {input: dot, path: "{n}.json"}
"""
DATA = yaml.safe_load(PLAIN)


def respelt(*pairs):
    text = PLAIN
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


SAME_JOB = {
    "utf-8 with BOM": PLAIN.encode("utf-8-sig"),
    "utf-16-le": ("\ufeff" + PLAIN).encode("utf-16-le"),
    "utf-16-be": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "comments": "# a job\n" + PLAIN.replace("\n", "  # why\n\n"),
    "document marks": "%YAML 1.1\n---\n" + PLAIN + "...\n---\n# nothing more\n",
    "json": json.dumps(DATA, ensure_ascii=False),
    "json with escapes and no spaces": json.dumps(DATA, separators=(",", ":")),
    "json with tabs, in utf-16": json.dumps(DATA, indent="\t").encode("utf-16"),
    "sorted keys": yaml.safe_dump(DATA, sort_keys=True),
    "reordered params": respelt("  name: café 🙂\n", "", "ops:", "  name: café 🙂\nops:"),
    "alias": "x-wide: &wide [640, 4]\n" + respelt("[640, 4]", "*wide"),
    "own keys win a merge": "x-a: &a {size: [1, 1], type: gray}\n" + respelt("type: gray", "<<: *a"),
    "first merge wins": "x-a: &a {type: gray}\nx-b: &b {type: bit}\n" + respelt("type: gray", "<<: [*a, *b]"),
    "own spelling wins a merge": "x-a: &a {color: blue}\n" + respelt("color: red", "<<: *a\n    colour: red"),
    "letter case": respelt("gradient", "Gradient", "gray", "GRAY", "red", "Red", "rows", "Rows", "thread", "THREAD"),
    "underscore": respelt("index-dump", "index_dump"),
    "british": respelt("color", "colour", "center", "centre", "gray", "grey"),
    "hex colours": respelt("red", '"#F00"', "white", '"#ffffff"'),
    "quoted number": respelt("640", '"640"'),
    "decimal point": respelt("640", "640.0"),
    "exponent": respelt("640", "6.4e2"),
    "leading zero": respelt("640", "0640"),
    "arithmetic": respelt("640", "2 ** 6 * 10"),
    "dimensions": respelt("[640, 4]", "640x4", "[4, 4]", "4 × 4"),
    "one number": respelt("[4, 4]", "4", "[2, 1]", "2"),
    "yes and no": respelt("true", "yes", "false", "No"),
    "on and off": respelt("true", "ON", "false", "off"),
    "spaces in an expression": respelt("n * 2 + 1", "(n*2)+1"),
    "yaml's own tags": respelt("640", "!!int 640", "[1, 2]", "!!python/tuple [1, 2]"),
    "empty exclude and let": respelt("params:", "  exclude:\nparams:", "color: red", "color: red\n    let:"),
    "defaults spelt out": "version: 1\ncount: 1\nout: elsewhere\n" + respelt("red", "red\n    opacity: 1"),
}


@pytest.mark.parametrize("form", SAME_JOB)
def test_another_spelling_leaves_every_byte_alone(render, form):
    expected = snapshot(render.job(PLAIN, "--backend", "cpu", out="plain"))
    assert len(expected) == 8
    assert snapshot(render.job(SAME_JOB[form], "--backend", "cpu")) == expected


@pytest.mark.parametrize("change", [("seed: 3", "seed: 4"), ("red", "blue"), ("n * 2", "n * 3"), ("rows", "wrapped")])
def test_another_meaning_changes_the_digest(render, change):
    before, _ = manifest(render.job(PLAIN, "--backend", "cpu"))
    after, _ = manifest(render.job(respelt(*change), "--backend", "cpu"))
    assert before["job"] != after["job"]


def test_extensions_ignore_letter_case(render):
    out = render.job(OPS + "sinks: [{path: a.PNG}, {path: b.Ppm.GZ}]")
    assert (out / "a.PNG").read_bytes()[:4] == b"\x89PNG"
    assert (out / "b.Ppm.GZ").read_bytes()[:2] == b"\x1f\x8b"


def test_a_call_split_at_its_comma_is_joined_in_a_list(render):
    job = "ops: [{op: line, size: 9, from: [%s, 3], to: [%s, 4]}]\nsinks: [{path: a.json}]"
    calls = ("uniform(0, 9)", "max(1, min(5, 7), 2)")
    bare = snapshot(render.job(job % calls, out="bare"))
    assert bare == snapshot(render.job(job % tuple(map(json.dumps, calls))))
    assert json.loads(bare["a.json"])["shapes"][0]["to"] == [5, 4]


def test_an_escaped_backslash_in_json_starts_no_surrogate(render):
    label = "\\ud83d\\ude42 \\🙂"
    out = render.job(json.dumps({"ops": [LINE | {"label": label}], "sinks": [{"path": "a.json"}]}))
    assert json.loads((out / "a.json").read_bytes())["shapes"][0]["label"] == label


REFUSED = {
    "duplicate key": ("seed: 1\n" + REST + "seed: 2\n", 4, "duplicate key 'seed', on line 1 and line 4"),
    "two spellings of a key": (with_line_field("color: red\n    colour: blue"), 7, "line 6 and line 7"),
    "bare colour": (with_line_field("color: #ff0000"), 6, "quote it"),
    "bare colour in a flow list": ("ops: [{op: gradient, size: 4, colors: [red, #0f0]}]\n", 2, "quote a colour"),
    "bare colour some lines up": ("ops: [{op: fill, size: 4, color: #0f0}]\n\n\n" + SINKS, 4, "on line 1, # starts"),
    "slash comment": ('// a job\n{\n"seed": 1}', 3, "on line 1, a comment starts with #"),
    "no-break space a line up": ("seed:\u00a01 # why\n" + REST, 2, "on line 1, pasted text"),
    "no-break space in a list": ("ops:\n  - id:\u00a0a\n    op: fill\n", 3, "on line 2, pasted text"),
    "foreign tag": ("params: {a: !include more.yaml}\n" + REST, 1, "the tag !include"),
    "null": ("params: {a: NULL}\n" + REST, 1, "no value"),
    "axis without brackets": ("matrix:\n  ink: red, green\n" + REST, 2, "write [red, green]"),
    "tuple": ("ops: [{op: fill, size: (4, 3)}]\n" + SINKS, 1, "a list in [ ]"),
    "point as a mapping": ("ops: [{op: fill, size: {w: 4, h: 3}}]\n" + SINKS, 1, "a list as [a, b]"),
    "split call in a mapping": (with_line_field("let: {a: uniform(0, 9)}"), 6, "quote the whole expression"),
    "braces in a flow mapping": (OPS + "sinks: [{path: f{index}.ppm}]", 2, "quote"),
    "braces first": (OPS + "sinks:\n  - path: {index}.ppm", 3, "quote"),
    "line break in a path": (OPS + 'sinks: [{path: "out\\new.ppm"}]', 2, "control character"),
    "nul in a path": (OPS + 'sinks: [{path: "a\\0b.ppm"}]', 2, "control character"),
    "tab in an id": (with_line_field('id: "a\\tb"'), 6, "control character"),
    "unknown escape": (OPS + 'sinks: [{path: "out\\img.ppm"}]', 2, "backslash"),
    "windows path": (OPS + "sinks: [{path: out\\img.ppm}]", 2, "backslash"),
    "second document": (REST + "---\n" + REST, 4, "one job per file"),
    "alias cycle": ("x-a: &a [*a]\n" + REST, 1, "cycle"),
    "alias without anchor": ("x-a: *b\n" + REST, 1, "no anchor"),
    "merge of a word": ("x-a: {<<: b}\n" + REST, 1, "merges a mapping"),
    "empty file": ("", 1, "no ops"),
    "only comments": ("# later\n", 1, "no ops"),
    "latin-1": ((REST + "# café\n").encode("latin-1"), 3, "UTF-8"),
    "broken utf-16": (("\ufeff" + REST).encode("utf-16-le") + b"\x00\xd8a\x00", 3, "UTF-16"),
    "tab": ("ops:\n\t- op: fill\n", 2, "tab"),
    "no space after the colon": (with_line_field("color:red"), 7, "space after the colon"),
    "no-break space": (with_line_field("color:\u00a0red"), 7, "no-break space"),
    "no-break indent": (with_line_field("\u00a0color: red"), 6, "no-break space"),
    "markdown fence": ("```yaml\n" + REST + "```\n", 1, "Markdown"),
    "bare dash": (OPS + "sinks:\n  - path: -\n    format: ppm\n", 3, "quote the dash"),
    "unknown top-level key": ("xtra: 1\n" + REST, 1, "no key 'xtra'"),
    "too new": ("version: 99\nfuture: 1\n", 1, "too new"),
    "size as a product": ("ops: [{op: fill, size: 4*3}]\n" + SINKS, 1, "write [4, 3]"),
    "size without brackets": ("ops:\n  - op: fill\n    size: 4, 3\n" + SINKS, 3, "a list in [ ]"),
    "css function": (with_line_field("color: rgb(255, 0, 0)"), 6, "[r, g, b]"),
    "sink as a name": (OPS + "sinks: [a.png]", 2, "{path: image.png}"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_refused_by_its_cause(render, form):
    job, line, cause = REFUSED[form]
    found = fault(render, job)
    assert cause in found.text
    assert found.line == line


@pytest.mark.parametrize("word", ["my-set", "photo.png", "data/set-1", "v1.0", "it's", "2024-01-05", "5/1/2024", ""])
def test_text_that_is_no_expression_is_a_word(render, word):
    assert params(render, {"params": {"name": word}}) == [{"name": word}]


@pytest.mark.parametrize("text", ["wdth / 2", "wdth - 2", "width *", "width <", "50%"])
def test_a_faulty_expression_is_no_word_unless_quoted_twice(render, text):
    assert "error" in refused(render, {"params": {"width": 4, "a": text}} | yaml.safe_load(REST)).stderr
    assert params(render, {"params": {"width": 4, "a": f"'{text}'"}})[0]["a"] == text


@pytest.mark.parametrize(
    ("job", "place", "warning"),
    [
        ('params: {name: "img_{index}"}\n' + REST, "1:16", "braces in a param stay as they are"),
        ("params: {name: “set”}\n" + REST, "1:16", "curly quotes"),
        ("params: {inks: [red, #00ff00,\n  blue]}\n" + REST, "1:22", "rest of this line is not read"),
        ("params: {inks: [\n  red,\n  #000\n]}\n" + REST, "3:3", "rest of this line is not read"),
        (with_line_field("label: cell_{indx}"), "6:17", "did you mean 'index'?"),
        (with_line_field("label: chioce(a, b)"), "6:12", "did you mean 'choice'?"),
    ],
)
def test_a_likely_slip_in_a_valid_job_gets_a_warning(render, job, place, warning):
    first = render("check", render.write(job).name).stderr.splitlines()[0]
    assert first.startswith(f"job.yaml:{place}: warning: ")
    assert warning in first


def test_ordinary_comments_in_a_list_get_no_warning(render):
    job = 'params: {a: [\n  1, #add more\n  #512,\n  # "#fff",\n  "#000", #faded\n]} #fff\n' + REST
    assert "warning" not in render("check", render.write(job)).stderr


@pytest.mark.parametrize(("written", "text"), [("'f(x)'", "f(x)"), ("{{x}}", "{x}"), ("cell (round)", "cell (round)")])
def test_a_label_that_is_plainly_text_gets_no_warning(render, written, text):
    job = {"ops": [LINE | {"label": written}], "sinks": [{"path": "-", "format": "json"}]}
    done = render(render.write(job))
    assert json.loads(done.stdout)["shapes"][0]["label"] == text
    assert "warning" not in done.stderr


@pytest.mark.parametrize("text", ['say "hi" \\ there', "a, b; c", "007", "1 + 1", "<b>線</b>", "two\nlines", "{x}"])
def test_a_label_stays_text(render, text):
    assert labels(render, {"ops": [LINE | {"label": text}]})[0]["shapes"][0]["label"] == text
