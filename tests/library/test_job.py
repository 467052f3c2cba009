"""A job as a data set."""

import io
import json
import multiprocessing
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from library_kit import JOB, renderset
from PIL import Image

from conftest import ROOT, snapshot


def test_an_item_is_its_files(render):
    out = render.job(JOB)
    job = renderset.load(render.folder / "job.yaml")
    item = job[7]
    assert len(job) == 50 and list(item) == list(job.names) == ["image", "mask", "labels", "params"]
    assert item["image"].dtype == np.uint8 and np.array_equal(item["image"], Image.open(out / "7.png"))
    assert item["mask"].dtype == np.uint16 and np.array_equal(item["mask"], Image.open(out / "7.mask.png"))
    assert item["labels"] == json.loads((out / "7.json").read_text())
    assert item["params"] == item["labels"]["params"]
    assert job[-1]["labels"]["index"] == 49 and sum(1 for _ in job) == 50


@pytest.mark.parametrize("indices", [[5, 0, 5, -1], range(40, 3, -9), np.array([3, 1], np.uint8), iter([2]), []])
def test_a_batch_stacks_items(indices):
    job = renderset.load(JOB)
    batch = job.batch(indices)
    items = [job[index] for index in batch.indices]
    assert batch["image"].shape == (len(items), 16, 24, 3) and batch["mask"].shape == (len(items), 16, 24)
    for key in job.names:
        assert all(np.array_equal(each, item[key]) for each, item in zip(batch[key], items, strict=True))
    assert batch["params"]["level"].tolist() == [item["params"]["level"] for item in items]
    assert list(batch["params"]["ink"]) == [item["params"]["ink"] for item in items]


def test_labels_are_made_only_when_asked(monkeypatch):
    job = renderset.load(JOB)
    made = []
    records = job._records
    monkeypatch.setattr(
        job, "_records", lambda indices, name, *rest: made.append(name) or records(indices, name, *rest)
    )
    batch = job.batch([1, 2])
    assert "labels" in batch and not made
    assert batch["labels"] is batch["labels"] and made == ["labels"]
    assert list(job.batch([1], keys=["mask"])) == ["mask"]


def test_arrays_are_the_callers_own():
    job = renderset.load({"count": 9, "ops": [{"op": "fill", "size": 700, "color": "index"}]})
    kept = [job.batch([index])["image"][0, 3] for index in range(9)]
    del job
    kept[0][:] = 99
    assert [row.max() for row in kept] == [99, *range(1, 9)]


def test_keys(render):
    sinks = [{}, {"name": "image2"}, {"path": "a.ppm"}, {"field": "instances"}, {"path": "a.jsonl", "name": "é"}]
    job = renderset.load({"ops": [{"op": "rect", "size": 4, "center": [1, 1], "extent": 2}], "sinks": sinks})
    assert job.names == ("image", "image2", "image3", "mask", "é", "params")
    for name in ("params", "twice"):
        bad = {"ops": [{"op": "fill", "size": 4}], "sinks": [{"path": f"{k}.png", "name": name} for k in "ab"]}
        assert "name" in render(render.write(bad), status=2).stderr


@pytest.mark.parametrize(
    ("form", "shape", "dtype", "top"),
    [
        ({"type": "bit"}, (3, 5), np.uint8, 1),
        ({"type": "gray", "maxval": 1023}, (3, 5), np.uint16, 1023),
        ({"maxval": 100}, (3, 5, 3), np.uint8, 100),
        ({"alpha": True}, (3, 5, 4), np.uint8, 255),
    ],
)
def test_a_job_without_sinks_gives_its_last_op_as_drawn(form, shape, dtype, top, render):
    job = renderset.load({"ops": [{"op": "rect", "size": [5, 3], "center": [2, 1], "extent": 9} | form]})
    image = job[0]["image"]
    assert (image.shape, image.dtype) == (shape, dtype) and (image == top).all()
    with pytest.raises(renderset.JobError, match="the job has no sinks"):
        job.write(render.folder / "out")


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/cases/bad/*.yaml")), ids=lambda path: path.stem)
def test_a_bad_job_raises_with_the_commands_message(render, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    with pytest.raises(renderset.JobError) as caught:
        renderset.load(path.name)
    assert str(caught.value) == render("check", path.name, cwd=path.parent, status=2).stderr.rstrip("\n")


def test_faults_of_items_and_arguments(render):
    job = renderset.load({"count": 4, "ops": [{"op": "fill", "size": ["6 // (3 - index)", 2]}]})
    with pytest.raises(renderset.JobError, match="item 3.*zero"):
        job[3]
    with pytest.raises(renderset.JobError, match="must agree in size.*item [01].*item [01]"):
        job.batch([0, 1])
    assert job[2]["image"].shape == (2, 6, 3)
    for indices in ([4], [-5], range(5), np.array([2**64 - 1], np.uint64), [10**30]):
        with pytest.raises(IndexError):
            job.batch(indices)
    for indices in ([1.5], np.array([True, False]), "1"):
        with pytest.raises(TypeError):
            job.batch(indices)
    with pytest.raises(ValueError, match="device"):
        job.batch([0], "tpu")
    with pytest.raises(renderset.GpuError):
        job.batch([0], "cuda:999")
    with pytest.raises(renderset.JobError, match="cannot read .*absent.yaml"):
        renderset.load(render.folder / "absent.yaml")


def test_set_and_warnings(render):
    text = "né \u2028 😀 \x85"
    job = renderset.load(JOB, {"seed": np.int64(3), "count": 5, "level": 9, "ink": "#ff0000"})
    out = render.job(JOB, "--set", "seed=3", "--set", "count=5", "--set", "level=9", "--set", "ink=#ff0000")
    assert len(job) == 5 and np.array_equal(job[4]["image"], Image.open(out / "4.png"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert renderset.load(JOB | {"params": JOB["params"] | {"t": text}})[0]["params"]["t"] == text
    with pytest.warns(renderset.RenderWarning, match="no sink"):
        renderset.load({"ops": [{"op": "fill", "size": 2}, {"op": "fill", "size": 3}]})


def test_write_is_the_command(render):
    job = renderset.load(JOB)
    out = render.folder / "written"
    assert job.write(out, shard=(0, 2))["written"] == 75
    job.write(out, shard=(1, 2))
    render("merge", out)
    assert snapshot(out) == snapshot(render.job(JOB))
    assert job.write(out)["skipped"] == 150 and job.write(out, only=[1, 2], force=True)["written"] == 6
    with pytest.raises(renderset.JobError, match="standard output"):
        renderset.load(JOB | {"sinks": [{"path": "-", "format": "ppm"}]}).write(out)
    with pytest.raises(renderset.RenderError, match="0.png"):
        job.write(out / "0.png")


def test_a_sheet_shows_in_a_notebook():
    sheet = Image.open(io.BytesIO(renderset.load(JOB)._repr_png_()))
    assert sheet.width == 8 + 6 * 168
    assert {(255, 0, 0), (255, 215, 0), (176, 211, 127)} <= {color for _, color in sheet.getcolors(9999)}


def total(job, index):
    return int(job[index]["image"].sum())


def send_totals(job, pipe):
    pipe.send([total(job, index) for index in range(50)])


def test_pickles_threads_and_forks(render, monkeypatch):
    Image.radial_gradient("L").convert("RGB").save(render.folder / "photo.png")
    monkeypatch.chdir(render.folder)
    job = renderset.load(render.write(JOB | {"ops": [{"op": "image", "path": "photo.png"}, JOB["ops"][1]]}).name)
    expected = [total(job, index) for index in range(50)]
    render.write("no longer a job")
    monkeypatch.chdir("/")
    assert [total(pickle.loads(pickle.dumps(job)), index) for index in (3, 9)] == [expected[3], expected[9]]
    with ThreadPoolExecutor(6) as pool:
        totals = pool.map(total, [job] * 500, list(range(50)) * 10)
        ours, theirs = multiprocessing.Pipe()
        child = multiprocessing.get_context("fork").Process(target=send_totals, args=(job, theirs))
        child.start()
        assert ours.poll(60) and ours.recv() == expected
        child.join()
        assert list(totals) == expected * 10


DISC = {"op": "ellipse", "size": 16, "center": [8, 8], "radius": 4, "label": "disc"}


def test_a_copy_that_would_have_other_items_is_refused(tmp_path):
    (tmp_path / "1.txt").touch()
    job = renderset.load({"matrix": {"f": f"files('{tmp_path}/*.txt')"}, "ops": [DISC]})
    stored = pickle.dumps(job)
    assert len(pickle.loads(stored)) == 1
    (tmp_path / "0.txt").touch()
    with pytest.raises(renderset.JobError, match="have changed since it was loaded"):
        pickle.loads(stored)
    assert job[0]["params"]["f"].endswith("1.txt")


def test_a_param_has_one_type_in_all_batches():
    params = {"share": "clamp(normal(0, 1), 0, 1)", "spot": "[index / 2, 3]", "kind": "randrange(3)"}
    job = renderset.load({"version": 2, "count": 30, "params": params, "ops": [DISC]})
    columns = [job.batch([index])["params"] for index in range(len(job))]
    assert {0, 1} < {float(column["share"][0]) for column in columns}
    assert {tuple(column[name].dtype.kind for name in params) for column in columns} == {("f", "f", "i")}


@pytest.mark.parametrize("form", ["objects", "yolo", "coco"])
def test_no_kind_of_labels_needs_a_path(form):
    job = renderset.load({"count": 2, "classes": ["disc"], "ops": [DISC], "sinks": [{}, {"labels": form}]})
    assert job[1]["labels"]["objects"][0]["label"] == "disc" and job.batch([0])["classes"].tolist() == [[0]]


def test_a_label_that_is_no_class_gets_a_warning():
    job = renderset.load({"classes": ["Disc"], "ops": [DISC]})
    with pytest.warns(renderset.RenderWarning, match="class -1.*did you mean 'Disc'"):
        assert job.batch([0])["classes"].tolist() == [[-1]]


def test_a_batch_is_used_as_a_dict_is():
    batch = renderset.load(JOB).batch([3, 1], "cpu:0", keys=(key for key in ("image", "params")))
    batch["half"] = batch.pop("image") / 2
    assert list(batch) == ["params", "half"] and (batch.indices - 2).tolist() == [1, -1]
