"""Boxes, areas, visibility, keypoints and masks: against the reference, and against objects drawn alone."""

import json
from random import Random

import numpy as np
import pytest
from PIL import Image
from pixel_cases import job_of, random_point, random_shape, run_every_way

from conftest import snapshot
from reference.objects import find_objects

CLASSES = ["cat", 'traffic "light"', "3", "größe"]
SINKS = [
    {"path": ".json", "labels": "objects"},
    {"path": ".txt", "labels": "yolo", "min_visible": 0.5},
    {"path": ".npy", "field": "objects"},
    {"path": ".png", "field": "classes"},
]


def objects_in(path):
    return json.loads(path.read_text())["objects"]


def exact_shape(rng, size):
    """One whose pixels the reference knows for certain."""
    shape = random_shape(rng, rng.choice(["line", "rect", "ellipse", "polygon"]), size)
    if shape["op"] == "line" and rng.random() < 0.5:
        shape["width"] = 1
    return shape | ({"angle": 0} if "angle" in shape else {}) | {"opacity": rng.choice([1, 1, 1, 0.5, 0.49, 0])}


def random_layer(rng, size):
    op = exact_shape(rng, size)
    if rng.random() < 0.3:
        members = [exact_shape(rng, size) | rng.choice([{}, {"label": "cat"}]) for _ in range(rng.randint(1, 3))]
        op = {"op": "group", "ops": members}
    if rng.random() < 0.7:
        op["label"] = rng.choice(CLASSES)
        op |= rng.choice([{}, {}, {"keypoints": [random_point(rng, size, 0.5) for _ in range(3)]}])
    return op


def random_chain(rng, size, to):
    ops = [{"op": "fill", "size": size}, *(random_layer(rng, size) for _ in range(rng.randint(1, 5)))]
    if to != size:
        ops += [{"op": "blur", "sigma": 1}, {"op": "resize", "to": to}]
    return ops + [random_layer(rng, to) for _ in range(rng.randint(0, 2))]


def random_case(rng):
    def size():
        return [rng.randint(1, rng.choice([20, 90])), rng.randint(1, rng.choice([20, 90]))]

    to = size()
    case = random_chain(rng, rng.choice([to, size()]), to)
    if rng.random() < 0.4:
        case[-1]["id"] = "under"
        moved = [{"op": "resize", "to": size()}, {"op": "resize", "to": to}]
        case += moved if rng.random() < 0.3 else random_chain(rng, rng.choice([to, size()]), to)
        case[-1]["id"] = "over"
        mix = {"mode": rng.choice(["normal", "normal", "multiply"]), "opacity": rng.choice([1, 0.5, 0.3])}
        case += [{"op": "blend", "inputs": ["under", "over"]} | mix, random_layer(rng, to)]
    return case


def test_random_scenes_agree_with_the_reference(render):
    rng = Random(1)
    cases = [random_case(rng) for _ in range(80)]
    out = run_every_way(render, job_of(cases, SINKS) | {"version": 2, "classes": CLASSES})
    partly_hidden = 0
    for number, case in enumerate(cases):
        mask, expected = find_objects(case)
        assert np.array_equal(np.load(out / f"{number}.npy"), mask), case
        classes = np.array([0] + [CLASSES.index(each["label"]) + 1 for each in expected])
        assert np.array_equal(np.array(Image.open(out / f"{number}.png")), classes[mask]), case
        record = json.loads((out / f"{number}.json").read_text())
        assert record["size"] == list(mask.shape[::-1])
        for ours, theirs in zip(record["objects"], expected, strict=True):
            assert np.allclose(ours.pop("keypoints"), theirs.pop("keypoints"), rtol=0, atol=1e-9), case
            assert ours == theirs, case
        lines = [[float(word) for word in line.split()] for line in (out / f"{number}.txt").read_text().splitlines()]
        kept = [(CLASSES.index(each["label"]), *each["bbox"]) for each in expected if each["visible"] >= 0.5]
        down, across = mask.shape
        assert lines == [[k, (x + w / 2) / across, (y + h / 2) / down, w / across, h / down] for k, x, y, w, h in kept]
        partly_hidden += sum(0 < each["visible"] < 1 for each in expected)
    assert partly_hidden > 40


ALONE = """
version: 2
matrix: {only: {range: [-1, 9]}}
per: []
ops:
  - {id: spot, op: ellipse, size: [40, 30], alpha: true, center: [20, 15], radius: [19, 12], antialias: true}
  - {op: fill, size: [450, 620], type: gray}
  - op: one-of
    repeat: 9
    when: only == -1 or only == i
    label: thing
    antialias: true
    transform: {scale: "uniform(2, 6)", angle: "uniform(0, 360)", move: [randrange(450), randrange(620)]}
    ops:
      - {op: paste, source: spot, center: [0, 0], scale: 2}
      - {op: path, d: "M-30 0C0-60 0 60 30 0", width: 9}
      - {op: group, ops: [{op: text, text: Hi, scale: 4}, {op: ellipse, center: [0, 0], radius: [30, 12]}]}
  - {op: line, when: only == -1, from: [0, 90], to: [450, 500], width: 40}
  - %s
sinks: [{path: "{index}.json", labels: objects}, {path: "{index}.npy", field: objects}]
"""


@pytest.mark.parametrize(
    "last",
    [
        "{op: noise}",
        "{op: resize, to: [97, 50]}",
        "{op: resize, to: [500, 700]}",
        "{op: warp, transform: {angle: 25, scale: 0.8, about: [225, 310]}, lens: {k1: -0.1}}",
        "{op: warp, transform: {move: [200, 333]}, to: [500, 400], outside: wrap}",
    ],
)
def test_visible_is_the_share_of_what_an_object_has_alone(render, last):
    out = run_every_way(render, ALONE % last)
    mask = np.load(out / "0.npy")
    together = objects_in(out / "0.json")
    for number, each in enumerate(together, 1):
        area_alone = np.count_nonzero(np.load(out / f"{number}.npy"))
        assert each["area"] == np.count_nonzero(mask == number)
        assert each["visible"] == each["area"] / area_alone
        assert [(alone["area"], alone["visible"]) for alone in objects_in(out / f"{number}.json")] == [(area_alone, 1)]
    assert len(together) == 9
    assert sum(each["visible"] < 1 for each in together) >= 4


def test_keypoints_follow_a_warp_and_are_unseen_where_it_cuts_them_off(render):
    job = """
    ops:
      - {op: rect, size: 40, center: [9.5, 19.5], extent: [10, 4], label: a}
      - {op: warp, transform: {scale: 2, angle: 90, move: [60, 0]}, to: [50, 20]}
    sinks: [{path: a.json, labels: objects}]
    """
    (found,) = objects_in(render.job(job) / "a.json")
    assert found["keypoints"] == [[25, 9, 1], [25, 29, 0], [17, 29, 0], [17, 9, 1]]
    assert found["bbox"][2:] == [8, 11]


def test_thousands_of_objects_and_rows_of_over_65536_pixels(render):
    job = """
    ops:
      - {op: rect, size: [70000, 3], repeat: 7000, center: [10 * i + 7, 1], extent: [15, 3], label: "{i}"}
    sinks: [{path: a.json, labels: objects}]
    """
    found = objects_in(run_every_way(render, job) / "a.json")
    assert [each["bbox"] for each in found] == [[10 * i, 0, 10, 3] for i in range(7000)]
    assert [each["visible"] for each in found] == [10 / 15] * 6999 + [1]


def test_text_and_paths_have_keypoints(render):
    job = """
    ops:
      - {op: text, size: 60, text: "H-", at: [5, 7], scale: 2, label: a}
      - {op: path, d: "M30 30 h20 a5 5 0 0 1 0 10 L30 30 Z", label: b}
    sinks: [{path: a.json, labels: objects}]
    """
    text, path = objects_in(render.job(job) / "a.json")
    left, top, width, height = text["bbox"]
    assert text["keypoints"] == [
        [left - 0.5 + x, top - 0.5 + y, 1] for x, y in [(0, 0), (width, 0), (width, height), (0, height)]
    ]
    assert path["keypoints"] == [[30, 30, 1], [50, 30, 1], [50, 40, 1]]


SET = {
    "version": 2,
    "count": 6,
    "classes": ["a", "b"],
    "ops": [
        {
            "op": "ellipse",
            "size": 40,
            "repeat": 5,
            "center": ["randrange(40)"] * 2,
            "radius": 9,
            "label": "choice(a, b)",
        }
    ],
    "sinks": [sink | {"path": "{index}" + sink["path"]} for sink in SINKS],
}


def test_one_item_and_one_sink_alone_give_the_same_files(render):
    whole = snapshot(render.job(SET))
    alone = snapshot(render.job(SET, "--only", "4", out="only"))
    assert all(alone[f"4{sink['path']}"] == whole[f"4{sink['path']}"] for sink in SINKS)
    for number, sink in enumerate(SET["sinks"]):
        name = sink["path"].format(index=2)
        assert snapshot(render.job(SET | {"sinks": [sink]}, out=f"sink{number}"))[name] == whole[name]


def test_other_classes_write_again_just_what_they_number(render):
    render.job(SET)
    render.write(SET | {"classes": ["b", "a"]})
    assert json.loads(render("job.yaml", "--out", "out", "--json").stdout)["written"] == 2 * SET["count"]
    assert snapshot(render.folder / "out") == snapshot(render.job(SET | {"classes": ["b", "a"]}, out="clean"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classes": ["a", "bb"]}, 'the label "b" is not among the job\'s classes'),
        ({"classes": ["a", "b", "a"]}, "the class 'a' is listed twice"),
        ({"classes": "a"}, "classes needs a list"),
        ({"classes": None}, "the job needs a list of them"),
        ({"sinks": [{"path": "{index}.json", "labels": "yolo"}]}, "labels: yolo needs a path that ends in .txt"),
        ({"sinks": [{"path": "{index}.png", "labels": "objects"}]}, "ends in .json or .jsonl"),
        ({"sinks": [{"path": "{index}.txt"}]}, "add labels: yolo"),
        ({"sinks": [{"path": "{index}.png", "min_visible": 0.5}]}, "min_visible needs labels"),
        ({"sinks": [{"path": "{index}.json", "field": "objects"}]}, "field: objects writes an image"),
        ({"ops": [SET["ops"][0] | {"repeat": 65536}]}, "over the limit of 65535 objects"),
    ],
)
def test_faults_are_named(render, change, message):
    job = {key: value for key, value in (SET | change).items() if value is not None}
    assert message in render(render.write(job), status=2).stderr


def test_a_job_without_labels_is_warned(render):
    job = {"ops": [{"op": "fill", "size": 4}], "sinks": [{"path": "a.json", "labels": "objects"}]}
    assert "there are no objects" in render(render.write(job), "--out", "out").stderr
    assert objects_in(render.folder / "out" / "a.json") == []


@pytest.mark.parametrize(("label", "warns"), [({}, True), ({"label": "page"}, False)])
def test_objects_that_a_paste_leaves_behind_get_a_warning(render, label, warns):
    page = {"id": "page", "op": "rect", "size": 9, "center": [4, 4], "extent": 3, "label": "word"}
    job = {"ops": [page, {"op": "paste", "size": 20, "source": "page"} | label]}
    done = render("check", render.write(job | {"sinks": [{"path": "a.json", "labels": "objects"}]}))
    assert ("take only pixels" in done.stderr) == warns
