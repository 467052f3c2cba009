"""per, splits, rows, and what version 2 changes in an item's values."""

import json

import pytest
from language_helpers import LINE, OPS, REST, fault, labels, params

from conftest import manifest, snapshot
from reference.expressions import Expression, key_of

DRAW = "uniform(0, 1)"
MATRIX = {"clip": ["a", "b"], "frame": [0.5, 1, [2, 3]]}


def drawn(seed, values, item, owner="param", field="u"):
    return Expression(DRAW, owner, field)({}, key_of(seed, values), item)


@pytest.mark.parametrize(
    ("job", "per"),
    [
        ({}, ["index"]),
        ({"version": 2}, ["clip", "frame", "count"]),
        ({"version": 2, "per": ["index", "clip"]}, ["index"]),
        *(({"per": per}, per) for per in ([], ["count"], ["frame", "clip"], ["clip", "count"])),
        ({"per": "clip"}, ["clip"]),
    ],
)
def test_per_keys_the_draws(render, job, per):
    items = params(render, job | {"seed": 9, "matrix": MATRIX, "count": 2, "params": {"u": DRAW}})
    assert len(items) == 12
    for index, item in enumerate(items):
        number = index if "index" in per else index % 2 if "count" in per else 0
        assert item["u"] == drawn(9, {name: item[name] for name in per if name in MATRIX}, number)


def test_without_a_matrix_both_versions_draw_alike(render):
    job = {"count": 5, "params": {"u": DRAW}}
    assert params(render, job) == params(render, job | {"version": 2})


def test_an_op_and_its_members_take_the_nearest_per(render):
    dot = {"op": "rect", "center": [0, 0], "extent": 1, "let": {"u": DRAW}, "label": "u"}
    group = {"op": "group", "per": ["frame"], "ops": [dot, dot | {"per": []}]}
    job = {"matrix": {"clip": [1, 2], "frame": [1, 2, 3]}, "per": ["clip"], "ops": [dot | {"size": 1}, group, dot]}
    columns = zip(*([shape["label"] for shape in item["shapes"]] for item in labels(render, job)), strict=True)
    assert [[column.index(u) for u in column] for column in columns] == [
        [0, 0, 0, 3, 3, 3],
        [0, 1, 2, 0, 1, 2],
        [0] * 6,
        [0, 0, 0, 3, 3, 3],
    ]


CORPUS = {
    "version": 2,
    "matrix": {"side": [4, 8], "kind": ["gray", "rgb"]},
    "ops": [{"op": "noise", "size": "side", "type": "kind"}],
    "sinks": [{"path": "{side}_{kind}.png"}],
}


def written(render, job):
    return json.loads(render(render.write(job), "--out", "out", "--json").stdout)["written"]


def test_a_new_matrix_value_changes_no_other_file(render):
    assert written(render, CORPUS) == 4
    grown = CORPUS | {"matrix": {"kind": ["rgb", "gray"], "side": [2, 4, 8]}}
    assert written(render, grown) == 2
    assert snapshot(render.folder / "out") == snapshot(render.job(grown, out="clean"))


def test_recipes_follow_per(render):
    base = CORPUS | {"count": 2, "sinks": [{"path": "{index}.png"}], "ops": [{"op": "noise", "size": 4}]}
    edits = [{}, {"per": ["side"]}, {"per": ["side", "count"]}, {"per": ["count"]}, {"per": ["count"], "count": 3}]
    edits += [{"per": []}, {"version": 1}, {"matrix": {"side": [5, 8], "kind": ["gray", "rgb"]}}, {}]
    for number, edit in enumerate(edits):
        clean = snapshot(render.job(base | edit, out=f"clean{number}"))
        again = snapshot(render.job(base | edit))
        assert {name: again[name] for name in clean} == clean


def test_splits_are_an_outermost_axis_with_their_own_counts(render):
    matrix = {"n": [1, 2], "exclude": [{"split": "val", "n": 1}]}
    job = {"version": 2, "splits": {"train": 3, "val": "k", "test": 1}, "matrix": matrix, "params": {"u": DRAW, "k": 2}}
    items = params(render, job)
    places = [("train", 1, 3), ("train", 2, 3), ("val", 2, 2), ("test", 1, 1), ("test", 2, 1)]
    expected = [(split, n, drawn(0, {"split": split, "n": n}, k)) for split, n, count in places for k in range(count)]
    assert [(item["split"], item["n"], item["u"]) for item in items] == expected
    assert params(render, job, "--only", "7") == [items[7]]
    assert params(render, job, "--set", "splits={train: 9, val: 2}")[-2:] == items[6:8]
    assert len(params(render, job, "--set", "count=1")) == 5


@pytest.mark.parametrize("per", [[], ["count"], ["index"]])
def test_splits_never_share_draws(render, per):
    items = params(render, {"splits": {"train": 4, "val": 4}, "per": per, "params": {"u": DRAW}})
    assert not {item["u"] for item in items[:4]} & {item["u"] for item in items[4:]}


CASES = [{"name": "odd", "size": [33, 2], "ink": {"main": "red"}}, {"name": "dot", "size": "1x1", "ink": {"main": 7}}]


def test_rows(render):
    job = {
        "matrix": {"case": [*CASES, CASES[0] | {"name": "gone"}], "exclude": [{"case": {"name": "gone"}}]},
        "params": {"w": "case.size[0]", "own": {"b": "index + 1", "a": "case['name']"}},
        "ops": [{"op": "fill", "size": "case.size", "color": "case.ink.main"}],
        "sinks": [{"path": "{case.name}_{case.size}_{own.b:02}.ppm"}],
    }
    out = render.job(job)
    assert (out / "odd_33x2_01.ppm").read_bytes().endswith(b"\xff\0\0" * 66)
    assert (out / "dot_1x1_02.ppm").read_bytes().endswith(b"\n\7\7\7")
    assert manifest(out)[1][0]["params"] == {"case": CASES[0], "own": {"a": "odd", "b": 1}, "w": 33}


def test_a_row_under_let(render):
    op = LINE | {"repeat": 2, "let": {"kinds": [{"n": "a"}, {"n": "b"}], "kind": "kinds[i]"}, "label": "kind.n"}
    assert [shape["label"] for shape in labels(render, {"ops": [op]})[0]["shapes"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("matrix: {clip: [1]}\nper: [clpi]\n" + REST, "did you mean 'clip'"),
        ("params: {p: 1}\nper: [p]\n" + REST, "not the param 'p'"),
        ("splits: {a: 1}\ncount: 2\n" + REST, "keep one"),
        ("splits: {a: 1}\nparams: {split: 2}\n" + REST, "another name"),
        ("splits: [train, val]\n" + REST, "{train: 900, val: 100}"),
        ("splits: {a: 0.8}\n" + REST, "from 1"),
        ("splits: {a: 1e9, b: 1}\n" + REST, "1 billion"),
        ("params: {r: {width: 1}, a: r.widht}\n" + REST, "did you mean 'width'"),
        ("params: {r: {w: 1}}\n" + OPS + "sinks: [{path: '{r}.ppm'}]", "{case.name}"),
        ("params: {a: {index}}\n" + REST, "without braces"),
        ("params: {a: {range: [0, 3]}}\n" + REST, "range(start, stop, step)"),
    ],
)
def test_refused_by_its_cause(render, job, cause):
    assert cause in fault(render, job).text


TYPED = {'"007"': 7, '"3.10"': 3.1, "2024-09": 2015, "2026_8_6": 202686, "007": 7, "24-01-05": 18, "10-20": -10}
TYPED |= {"09/2024": 9 / 2024, '"12e3"': 12000, "2024-10": 2014}


@pytest.mark.parametrize("typed", TYPED)
@pytest.mark.parametrize("form", ["params: {v: %s, n: v + 0}", "matrix: {v: [%s]}\nparams: {n: v + 0}"])
def test_typed_text(render, typed, form):
    job = form % typed + "\nops: [{op: rect, size: 1, center: [v, 0], extent: 1}]\nsinks: [{path: 'a{v}_{v:.1f}.json'}]"
    text, number = typed.strip('"'), TYPED[typed]
    done = render(render.write("version: 2\n" + job), "--out", "out")
    item = json.loads((render.folder / "out" / f"a{text}_{number:.1f}.json").read_bytes())
    assert (item["params"], item["shapes"][0]["center"]) == ({"v": text, "n": number}, [number, 0])
    assert text not in done.stderr or "arithmetic" in done.stderr
    done = render(render.write(job), "--out", "old")
    assert manifest(render.folder / "old")[1][0]["params"] == {"v": number, "n": number}
    assert done.stderr.count("write version: 2 or quote it twice") == 1


def test_a_yaml_number_prints_as_typed_and_stays_a_number(render):
    job = "matrix: {v: [3.9, 3.10, 1.0, 16/8]}\n" + OPS + "sinks: [{path: '{v}.ppm'}]"
    entries = manifest(render.job("version: 2\n" + job))[1]
    assert [(entry["path"], entry["params"]["v"]) for entry in entries] == [
        ("3.9.ppm", 3.9),
        ("3.10.ppm", 3.1),
        ("1.0.ppm", 1),
        ("2.ppm", 2),
    ]
    assert "3.10 is the number 3.1" in render("check", render.write(job)).stderr


def test_typed_text_is_compared_and_excluded_as_text(render):
    matrix = {"v": ["2024-09", "2025-10", "3.1", "3.10"], "exclude": [{"v": "3.1"}]}
    items = params(render, {"version": 2, "matrix": matrix, "params": {"is": "v == 2024-09", "c": "choice(007, 007)"}})
    assert [(item["v"], item["is"], item["c"]) for item in items] == [
        ("2024-09", 1, "007"),
        ("2025-10", 0, "007"),
        ("3.10", 0, "007"),
    ]


def test_long_lists_leave_the_manifest_and_labels_in_version_2(render):
    given = {"short": list(range(16)), "long": list(range(17)), "longer": "range(99)", "one": "long[index]"}
    job = {"count": 2, "params": given, "ops": [LINE], "sinks": [{"path": "{index}.json"}]}
    done = render(render.write(job), "--out", "old")
    assert manifest(render.folder / "old")[1][0]["params"]["long"] == given["long"]
    assert done.stderr.count("version: 2 leaves it out") == 1
    out = render.job(job | {"version": 2})
    expected = {"short": given["short"], "one": 1}
    assert manifest(out)[1][1]["params"] == json.loads((out / "1.json").read_bytes())["params"] == expected


def test_version_1_warns_once_when_a_new_value_moves_the_draws(render):
    def messages(**edit):
        return render(render.write(CORPUS | {"version": 1} | edit), "--out", "out").stderr

    assert "warning" not in messages() + messages(seed=1)
    assert messages(matrix={"side": [2, 4, 8], "kind": ["gray", "rgb"]}).count("under per, or write version: 2") == 1
    assert "under per" not in messages(per=["side", "kind"])


def test_rows_and_typed_text_as_labels_and_classes(render):
    dot = {"op": "rect", "center": [1, 1], "extent": 1}
    ops = [dot | {"size": 4, "repeat": 70, "let": {"row": {"n": "i"}}, "label": "row"}, dot | {"label": "id"}]
    job = {"version": 2, "params": {"id": "007"}, "ops": ops}
    assert [shape["label"] for shape in labels(render, job)[0]["shapes"]] == [*({"n": n} for n in range(70)), "007"]
    job |= {"classes": ["7", "007"], "ops": [ops[1] | {"size": 4}], "sinks": [{"path": "a.txt", "labels": "yolo"}]}
    assert (render.job(job) / "a.txt").read_text().split()[0] == "1"
