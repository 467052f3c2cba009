"""A file for each value of the outermost axes: .jsonl, .y4m and archives; resumed, in part, and in shards."""

import json
import shutil
import tarfile

import pytest
from command_helpers import damage, result, rewritten

from conftest import manifest, snapshot

CLIPS = {
    "version": 2,
    "matrix": {"clip": ["a", "b", "c"], "frame": {"range": [0, 5]}, "exclude": [{"clip": "b", "frame": 1}]},
    "params": {"shade": 9},
    "ops": [{"op": "noise", "size": [9, 5]}, {"op": "rect", "center": ["frame", 2], "extent": 2, "color": "shade"}],
    "sinks": [{"path": "{clip}.y4m"}, {"path": "all.jsonl.gz"}, {"path": "labels/{clip}.jsonl"}],
}
WITH_FILES = CLIPS | {"sinks": [*CLIPS["sinks"], {"path": "{index}.png"}]}
WITH_ARCHIVES = WITH_FILES | {"archive": {"path": "{clip}-{shard}.tar", "items": 3}}
JOBS = pytest.mark.parametrize("job", [CLIPS, WITH_FILES, WITH_ARCHIVES], ids=["alone", "files", "archives"])


def indexes(path):
    return [json.loads(line)["index"] for line in path.read_text().splitlines()]


def frame_count(path):
    return path.read_bytes().count(b"FRAME\n")


def test_each_value_gets_its_items_in_order(render):
    out = render.job(WITH_ARCHIVES, "--threads", 4)
    assert [indexes(out / f"labels/{clip}.jsonl") for clip in "abc"] == [
        [0, 1, 2, 3, 4],
        [5, 6, 7, 8],
        [9, 10, 11, 12, 13],
    ]
    assert [frame_count(out / f"{clip}.y4m") for clip in "abc"] == [5, 4, 5]
    with tarfile.open(out / "b-0.tar") as first, tarfile.open(out / "b-1.tar") as second:
        assert (first.getnames(), second.getnames()) == (["5.png", "6.png", "7.png"], ["8.png"])
    entries = manifest(out)[1]
    assert [(entry["path"], entry["index"]) for entry in entries[:5]] == [
        ("all.jsonl.gz", 0),
        ("a.y4m", 0),
        ("labels/a.jsonl", 0),
        ("b.y4m", 5),
        ("labels/b.jsonl", 5),
    ]
    assert (entries[3]["gathered"], entries[4]["lines"]) == (4, 4)
    assert json.loads(render("plan", "job.yaml", "--format", "json").stdout)["files"] == len(entries) == 13
    render("verify", out, "--job", "job.yaml")
    render("verify", out, "--job", "job.yaml", "--only", 6)


def test_splits_and_params_may_name_the_file(render):
    job = {"splits": {"train": 3, "val": 2}, "params": {"stem": "split"}, "ops": [{"op": "noise", "size": 2}]}
    out = render.job(
        job | {"sinks": [{"path": "set-{stem}.jsonl"}, {"path": "{index}.png"}], "archive": {"path": "{split}.tar"}}
    )
    assert (indexes(out / "set-train.jsonl"), indexes(out / "set-val.jsonl")) == ([0, 1, 2], [3, 4])
    assert [entry["items"] for entry in manifest(out)[1][2:]] == [3, 2]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"sinks": [{"path": "{frame}.y4m"}]}, "needs {clip} too"),
        ({"sinks": [{"path": "{index}.jsonl"}]}, "cannot vary with the index"),
        ({"params": {"shade": 1, "odd": "clip == 'b'"}, "sinks": [{"path": "{odd}.jsonl"}]}, "both write '0.jsonl'"),
        ({"archive": {"path": "{clip}.tar", "items": 4}}, "{shard}"),
        ({"archive": {"path": "{frame}-{shard}.tar"}}, "needs {clip} too"),
    ],
)
def test_paths_that_cannot_gather_are_refused(render, keys, words):
    assert words in render("check", render.write(WITH_FILES | keys), status=2).stderr


@JOBS
def test_threads_and_memory_change_no_byte(render, job):
    big = job | {"ops": [{"op": "noise", "size": [640, 600]}]}
    assert snapshot(render.job(big, "--threads", 1)) == snapshot(
        render.job(big, "--threads", 5, "--memory", "5M", out="b")
    )


@JOBS
def test_a_rerun_writes_only_the_files_that_it_must(render, job):
    out = render.job(job)
    clean = snapshot(out)
    assert rewritten(render, job) == set()
    damage(out / "b.y4m")
    (out / "labels/c.jsonl").unlink()
    assert rewritten(render, job) == {"b.y4m", "labels/c.jsonl"}
    assert snapshot(out) == clean
    longer = job | {"matrix": job["matrix"] | {"clip": ["new", "a", "b", "c"]}}
    assert {path for path in rewritten(render, longer) if path.endswith(".y4m")} == {"new.y4m"}


@JOBS
@pytest.mark.parametrize("count", [1, 2, 5, 20])
def test_merged_shards_equal_one_run(render, job, count):
    clean = snapshot(render.job(job, out="clean"))
    for _ in range(2):
        written = [
            result(render, "job.yaml", "--out", "out", "--shard", f"{i}/{count}")["written"] for i in range(count)
        ]
        render("merge", "out")
        assert snapshot(render.folder / "out") == clean
    assert not any(written) and result(render, "job.yaml", "--out", "out")["written"] == 0


def test_only_alone_gathers_the_items_that_it_names(render):
    for only, lines in (("6,7", [6, 7]), ("8", [6, 7, 8])):
        out = render.job(CLIPS, "--only", only)
        assert indexes(out / "labels/b.jsonl") == lines and frame_count(out / "b.y4m") == len(only.split(","))
        assert not (out / "a.y4m").exists()
    assert snapshot(render.job(CLIPS)) == snapshot(render.job(CLIPS, out="clean"))


def test_only_gathers_items_again_under_force(render):
    for only, lines in (("7", [7]), ("5,7", [5, 7]), ("5,7", [5, 7]), ("5-7", [5, 6, 7])):
        out = render.job(CLIPS, "--only", only, "--force")
        assert indexes(out / "labels/b.jsonl") == lines and frame_count(out / "b.y4m") == len(lines)
        assert not (out / "a.y4m").exists()
    assert snapshot(render.job(CLIPS)) == snapshot(render.job(CLIPS, out="clean"))


def test_only_replaces_an_excerpt_and_loses_no_frame_of_a_whole_video(render):
    job = {"count": 6, "ops": [{"op": "fill", "size": 2, "color": "index"}], "sinks": [{"path": "a.y4m"}]}
    out = render.job(job, "--only", "0-3")
    assert "an earlier --only" in render("job.yaml", "--out", "out", "--only", "0,5").stderr
    assert frame_count(out / "a.y4m") == 2
    render.job(job, "--set", "count=4")
    assert "the whole video is rendered" in render("job.yaml", "--out", "out", "--only", "4-5").stderr
    assert snapshot(out) == snapshot(render.job(job, out="clean"))


@JOBS
def test_only_updates_its_items_and_loses_no_others(render, job):
    old, new = (snapshot(render.job(job, "--set", f"shade={shade}", out=f"s{shade}")) for shade in (9, 200))
    out = shutil.copytree(render.folder / "s9", render.folder / "out")
    assert rewritten(render, job, "--only", 8) == set() and snapshot(out) == old
    render.job(job, "--only", 8, "--set", "shade=200")
    files = snapshot(out)
    assert [files[f"{clip}.y4m"] for clip in "abc"] == [old["a.y4m"], new["b.y4m"], old["c.y4m"]]
    assert (
        files["labels/b.jsonl"].splitlines()
        == old["labels/b.jsonl"].splitlines()[:3] + new["labels/b.jsonl"].splitlines()[3:]
    )
    assert [entry["path"] for entry in manifest(out)[1]] == [
        entry["path"] for entry in manifest(render.folder / "s9")[1]
    ]
    render("verify", out)
    assert snapshot(render.job(job, "--set", "shade=200")) == new


@JOBS
def test_a_failed_item_leaves_no_file_that_looks_whole(render, job):
    faulty = job | {"params": {"shade": "9 + 0 / (index - 6)"}}
    out = render.job(faulty, status=1)
    assert not (out / "b.y4m").exists() and not (out / "all.jsonl.gz").exists()
    render.job(faulty, "--keep-going", status=1)
    assert indexes(out / "labels/b.jsonl") == [5, 7, 8] and frame_count(out / "b.y4m") == 3
    assert {"b.y4m", "labels/b.jsonl"} <= rewritten(render, job)


COCO = {
    "version": 2,
    "splits": {"train": 7, "val": 3},
    "classes": ['a "b"', "c"],
    "params": {"side": 3},
    "ops": [
        {"op": "rect", "size": 16, "repeat": "index % 3", "center": ["4 + 6 * i", 8], "extent": "side", "label": "c"}
    ],
    "sinks": [
        {"path": "{index}.png"},
        {"path": "{split}.json", "labels": "coco"},
        {"path": "all.json.gz", "labels": "coco"},
    ],
}


def areas_by_image(path):
    coco = json.loads(path.read_text())
    assert [category["name"] for category in coco["categories"]] == COCO["classes"]
    return {
        image["id"] - 1: [a["area"] for a in coco["annotations"] if a["image_id"] == image["id"]]
        for image in coco["images"]
    }


@pytest.mark.parametrize("count", [2, 12])
def test_coco_files_are_merged(render, count):
    clean = render.job(COCO, out="clean")
    assert areas_by_image(clean / "val.json") == {7: [9], 8: [9, 9], 9: []}
    for number in range(count):
        render.job(COCO, "--shard", f"{number}/{count}")
    render("merge", "out")
    assert snapshot(render.folder / "out") == snapshot(clean)


def test_only_updates_a_coco_file(render):
    out = render.job(COCO, "--only", "0")
    assert areas_by_image(out / "train.json") == {0: []}
    render.job(COCO, "--only", "1,5")
    render.job(COCO, "--only", "1-2", "--set", "side=5")
    assert areas_by_image(out / "train.json") == {0: [], 1: [25], 2: [25, 25], 5: [9, 9]}
    render.job(COCO, "--only", "1-4,6-9")
    clean = snapshot(render.job(COCO, out="clean"))
    assert all((out / name).read_bytes() == clean[name] for name in ("train.json", "val.json", "all.json.gz"))


def test_only_keeps_no_annotations_of_other_classes(render):
    job = {"count": 3, "ops": [{"op": "rect", "size": 9, "center": [4, 4], "extent": 3, "label": "cat"}]}
    job["sinks"] = [{"path": "a.json", "labels": "coco", "images": "{index}.png"}]
    render.job(job | {"classes": ["cat", "dog"]})
    out = render.job(job | {"classes": ["dog", "cat"]}, "--only", 0)
    assert [one["category_id"] for one in json.loads((out / "a.json").read_text())["annotations"]] == [2, 2, 2]


def test_large_frames_wait_on_disk_behind_an_archive(render):
    job = CLIPS | {
        "matrix": {"clip": ["a"], "frame": [0, 1, 2]},
        "ops": [{"op": "bars", "size": [2100, 1000], "maxval": 1023}],
    }
    sinks = [{"path": "a.y4m", "chroma": 444}, {"path": "{index}.json"}]
    alone = render.job(job | {"sinks": sinks})
    behind = render.job(job | {"sinks": sinks, "archive": {"path": "{shard}.tar", "items": 2}}, out="b")
    assert (alone / "a.y4m").read_bytes() == (behind / "a.y4m").read_bytes()
