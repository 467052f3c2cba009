"""How a job expands to items, and what happens when only some of them fail."""

import itertools
import json
import random
from decimal import Decimal

import pytest
from language_helpers import LINE, OPS, REST, fault, labels, params, refused

from conftest import manifest, snapshot


def random_axis(rng):
    """As written, and its values."""
    if rng.random() < 0.5:
        values = rng.choices([1, 2, 2.5, -3, "red", "blue", [1, 2]], k=rng.randint(1, 4))
        return values, values
    start, step = Decimal(rng.randint(-20, 20)) / 10, Decimal(rng.choice(["1", "3", "-2", "0.1", "-0.35"]))
    count = rng.randint(1, 5)
    stop = start + step * count - rng.choice([0, step / 2])
    return {"range": [float(start), float(stop), float(step)]}, [float(start + step * n) for n in range(count)]


@pytest.mark.parametrize("seed", range(60))
def test_matrix_is_a_filtered_product(render, seed):
    rng = random.Random(seed)
    axes = {name: random_axis(rng) for name in rng.sample("abcdef", rng.randint(1, 4))}
    exclude = [
        {name: rng.choice(axes[name][1]) for name in rng.sample(list(axes), rng.randint(1, len(axes)))}
        for _ in range(rng.randrange(5))
    ]
    count = rng.randint(1, 3)
    product = (dict(zip(axes, row, strict=True)) for row in itertools.product(*(axis[1] for axis in axes.values())))
    kept = [row for row in product if not any(row | rule == row for rule in exclude)]
    job = {"matrix": {name: axis[0] for name, axis in axes.items()} | {"exclude": exclude}, "count": count}
    if kept:
        items = labels(render, job)
        assert [item["params"] for item in items] == [row for row in kept for _ in range(count)]
        assert [item["index"] for item in items] == list(range(len(kept) * count))
    else:
        assert "every combination" in fault(render, job | {"ops": [LINE], "sinks": [{"path": "a.ppm"}]}).text


@pytest.mark.parametrize(
    ("axis", "values"),
    [({"range": 3}, [0, 1, 2]), ({"range": [2, 4]}, [2, 3]), ({"range": [0, "n * 2", "n"]}, [0, 5]), (4, [4])],
)
def test_short_forms_of_an_axis(render, axis, values):
    assert [item["a"] for item in params(render, {"matrix": {"a": axis}, "params": {"n": 5}})] == values


def test_params_are_worked_out_in_the_order_they_need(render):
    job = {"matrix": {"w": [16, 32]}, "params": {"area": "w * h", "h": "w * ratio // 16", "ratio": 9}}
    assert [item["area"] for item in params(render, job)] == [144, 576]


def test_let_and_repeat(render):
    op = LINE | {"repeat": "65 * index", "let": {"a": "b + 1", "b": "i * 2"}, "to": ["a", "b + index"]}
    for index, item in zip(range(3), labels(render, {"count": 3, "ops": [op]}), strict=True):
        assert [shape["to"] for shape in item["shapes"]] == [[2 * i + 1, 2 * i + index] for i in range(65 * index)]


SWEEP = {"matrix": {"w": [1, 2]}, "params": {"h": 3, "twice": "[h, h]", "u": "uniform(0, 1)"}}


@pytest.mark.parametrize(
    ("settings", "same_as"),
    [
        (["h=w * 5"], {"params": SWEEP["params"] | {"h": "w * 5"}}),
        (["h=#ff0000"], {"params": SWEEP["params"] | {"h": "#ff0000"}}),
        (["h=1", "h=[8, 9]"], {"params": SWEEP["params"] | {"h": [8, 9]}}),
        (["w=7"], {"matrix": {"w": [7]}}),
        (["w={range: [3, 6]}"], {"matrix": {"w": [3, 4, 5]}}),
        (["count=2", "seed=9"], {"count": 2, "seed": 9}),
    ],
)
def test_set_is_an_edit_of_the_job(render, settings, same_as):
    found = params(render, SWEEP, *(f"--set={setting}" for setting in settings))
    assert found == params(render, SWEEP | same_as)
    assert found != params(render, SWEEP)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("hieght=1", "did you mean 'height'?"),
        ("height", "NAME=VALUE"),
        ("height=[1", "--set"),
        ("count=0", "count"),
        ("ink=red,blue", "write [red,blue]"),
    ],
)
def test_a_bad_set(render, setting, cause):
    assert cause in refused(render, "params: {height: 1}\nmatrix: {ink: [red]}\n" + REST, "--set", setting).stderr


def test_only_of_a_billion(render):
    job = {
        "matrix": {"a": {"range": 1001}, "b": {"range": 1000}, "exclude": [{"a": 0}]},
        "count": 1000,
        "ops": [LINE],
        "sinks": [{"path": "{a}/{index:09}.ppm"}],
    }
    _, entries = manifest(render.job(job, "--only", "999999999,734112,5-6,6"))
    assert [(entry["path"], entry["params"]) for entry in entries] == [
        (f"{index // 10**6 + 1}/{index:09}.ppm", {"a": index // 10**6 + 1, "b": index // 1000 % 1000})
        for index in (5, 6, 734112, 999999999)
    ]


@pytest.mark.parametrize(("only", "cause"), [("1", "0 to 0"), ("3-2", "rising"), ("a", "indexes"), ("0,", "indexes")])
def test_a_bad_only(render, only, cause):
    assert cause in refused(render, REST, "--only", only).stderr


def job_with_side(side):
    return {"count": 6, "ops": [{"op": "gradient", "size": [side, 2]}], "sinks": [{"path": "{index}.ppm"}]}


def test_a_fault_of_every_item_is_a_bad_job(render):
    assert fault(render, job_with_side("index + 1.5")).text.startswith("item 0: size needs a whole number")


def test_a_fault_of_one_item_stops_the_run(render):
    done = render(render.write(job_with_side("abs(index - 3)")), "--out", "out", status=1)
    assert "item 3: size must be from 1" in done.stderr
    assert not (render.folder / "out" / "3.ppm").exists()


@pytest.mark.parametrize("bad", [0, 3])
def test_keep_going_leaves_the_other_items_whole(render, bad):
    job = render.write(job_with_side(f"abs(index - {bad})"), "faulty.yaml")
    result = json.loads(render(job, "--out", "kept", "--keep-going", "--json", status=1).stdout)
    assert (result["written"], result["failed"]) == (5, 1)
    good = [f"{index}.ppm" for index in range(6) if index != bad]
    assert [entry["path"] for entry in manifest(render.folder / "kept")[1]] == good
    kept, whole = snapshot(render.folder / "kept"), snapshot(render.job(job_with_side(f"max(abs(index - {bad}), 1)")))
    assert [kept[name] for name in good] == [whole[name] for name in good]


def test_an_input_may_point_forward_and_is_a_copy(render):
    job = """
ops:
  - {id: over, op: line, input: base, from: [0, 0], to: [0, 0], color: 9}
  - {id: base, op: fill, size: [2, 1], type: gray, color: 1}
sinks: [{input: over, path: over.pgm}, {path: base.pgm}]
"""
    files = snapshot(render.job(job))
    assert (files["over.pgm"][-2:], files["base.pgm"][-2:]) == (b"\x09\x01", b"\x01\x01")


@pytest.mark.parametrize(
    ("head", "folder"),
    [("", "out/my.job"), ("out: there\n", "there"), ("out: ~/set\n", "home/set"), ('out: "v{n}"\n', "v3")],
)
def test_the_output_folder(render, head, folder):
    (render.folder / "jobs").mkdir()
    render(render.write(head + "params: {n: 3}\n" + REST, "jobs/my.job.yaml"), env={"HOME": f"{render.folder}/home"})
    assert list(render.folder.rglob("a.ppm")) == [render.folder / folder / "a.ppm"]


def test_the_output_folder_cannot_vary(render):
    assert "one folder" in fault(render, 'out: "v{index}"\n' + REST).text


def test_an_image_is_found_from_the_job_or_from_home(render):
    original = (render.job(REST, out="home") / "a.ppm").read_bytes()
    for path in ("a.ppm", "~/a.ppm"):
        job = render.write({"ops": [{"op": "image", "path": path}], "sinks": [{"path": "b.ppm"}]}, "home/copy.yaml")
        render(job, "--force", env={"HOME": f"{render.folder}/home"})
        assert (render.folder / "out" / "copy" / "b.ppm").read_bytes() == original


def test_an_extension_may_vary(render):
    files = snapshot(render.job("matrix: {ext: [png, ppm, pam.gz]}\n" + OPS + 'sinks: [{path: "a.{ext}"}]'))
    assert [files[name][:2] for name in ("a.png", "a.ppm", "a.pam.gz")] == [b"\x89P", b"P6", b"\x1f\x8b"]
