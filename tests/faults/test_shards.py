"""Shards split the items evenly, and their merge is an unsharded run, byte for byte."""

import random
import shutil
import tarfile

import pytest
import yaml
from fault_kit import (
    CHANGE,
    KINDS,
    assert_finished,
    assert_lists_are_true,
    assert_merge_is_clean,
    clean_set,
    make_job,
    run,
    run_shards,
    state_names,
)

from conftest import ROOT, snapshot


def written(results):
    return sum(result["written"] for result in results)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [1, 3, 13])
def test_merge_equals_an_unsharded_run(render, kind, count):
    render.write(make_job(kind, count=10))
    items = [result["items"] for result in run_shards(render, count)]
    assert sum(items) == 10
    assert max(items) - min(items) <= (4 if kind == "tar" else 1)
    assert not (render.folder / "out/manifest.jsonl").exists()
    assert_merge_is_clean(render)
    assert written(run_shards(render, count)) == 0
    render("verify", "out")
    assert_merge_is_clean(render)


@pytest.mark.parametrize("compression", ["fast", 6])
def test_joined_lines_of_many_chunks(render, compression):
    job = make_job(count=3000) | {"sinks": [{"path": "labels.jsonl.gz", "compression": compression}]}
    job["ops"][1]["repeat"] = 3
    render.write(job)
    run_shards(render, 3)
    assert sum(path.stat().st_size for path in render.folder.glob("out/.render/lines-*")) > 1 << 20
    assert_merge_is_clean(render)


def test_a_shard_holds_whole_archives(render):
    render.write(make_job("tar", count=10))
    run(render, "--shard", "1/3")
    assert list(snapshot(render.folder / "out")) == ["train-01.tar"]
    with tarfile.open(render.folder / "out/train-01.tar") as archive:
        assert archive.getnames()[1::2] == [f"{index:04}.png" for index in range(4, 8)]


def slurm(task, tasks, step):
    values = {"ID": task, "MIN": min(tasks), "MAX": max(tasks), "COUNT": len(tasks), "STEP": step}
    return {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in values.items()}


@pytest.fixture
def no_scheduler(monkeypatch):
    for name in [*slurm(0, [0], 1), "JOB_COMPLETION_INDEX", "RENDER_SHARDS"]:
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    "environments",
    [
        *([slurm(task, tasks, tasks.step) for task in tasks] for tasks in (range(3), range(1, 4), range(5, 15, 4))),
        [slurm(task, [2, 4, 6], 1) for task in (2, 4, 6)],
        [slurm(7, [7], 1)],
        [{"JOB_COMPLETION_INDEX": str(number), "RENDER_SHARDS": "3"} for number in range(3)],
    ],
)
def test_auto(render, no_scheduler, environments):
    render.write(make_job("lines"))
    for number, env in enumerate(environments):
        run(render, "--shard", "auto", env=env)
        assert f"shard-{number}-of-{len(environments)}" in state_names(render.folder / "out")
    assert_merge_is_clean(render)


def test_the_commands_of_the_kubernetes_examples(render, no_scheduler):
    render.write(make_job("lines"))
    for name in ("shards", "merge"):
        spec = yaml.safe_load((ROOT / f"cluster/kubernetes-{name}.yaml").read_text())["spec"]
        (container,) = spec["template"]["spec"]["containers"]
        env = {variable["name"]: variable["value"] for variable in container.get("env", [])}
        for index in range(spec.get("completions", 1)):
            render(*container["command"][1:], env=env | {"JOB_COMPLETION_INDEX": str(index)})
    assert snapshot(render.folder / "set") == clean_set(render)


@pytest.mark.parametrize(
    ("shard", "env", "cause"),
    [
        ("3/3", {}, "counts from 0"),
        ("0/0", {}, "from 1 to"),
        ("1", {}, "I/N"),
        ("auto", {}, "SLURM_ARRAY_TASK_ID"),
        ("auto", {"JOB_COMPLETION_INDEX": "0"}, "RENDER_SHARDS"),
        ("auto", {"JOB_COMPLETION_INDEX": "x", "RENDER_SHARDS": "2"}, "whole number"),
        ("auto", slurm(1, [0, 1, 7], 1), "evenly spaced"),
    ],
)
def test_a_bad_shard_is_bad_usage(render, no_scheduler, shard, env, cause):
    assert cause in render(render.write(make_job()), "--out", "out", "--shard", shard, env=env, status=2).stderr
    assert not (render.folder / "out").exists()


def test_merge_names_missing_shards(render):
    render.write(make_job())
    for number in (0, 2, 3):
        run(render, "--shard", f"{number}/5")
    state = render.folder / "out/.render"
    for copy in ("shard-0-of-5.bak", "shard-00-of-5"):
        shutil.copy(state / "shard-0-of-5", state / copy)
    assert "2 of 5 shards are missing: 1, 4" in render("merge", "out", status=1).stderr
    assert not (render.folder / "out/manifest.jsonl").exists()


def test_merge_leaves_a_folder_without_shards_alone(render):
    (render.folder / "empty").mkdir()
    assert "no finished shards" in render("merge", "empty", status=1).stderr
    assert not list((render.folder / "empty").iterdir())
    assert "nowhere" in render("merge", "nowhere", status=2).stderr


@pytest.mark.parametrize("change", ["shade=2", "seed=5", "count=13"])
def test_merge_refuses_different_jobs(render, change):
    render.write(make_job())
    run(render, "--shard", "0/2")
    run(render, "--shard", "1/2", "--set", change)
    assert "different jobs" in render("merge", "out", status=1).stderr


def test_merge_refuses_a_shard_with_failed_files(render):
    job = make_job()
    job["ops"][1]["from"] = ["8 // (index - 9)", 0]
    render.write(job)
    run(render, "--shard", "0/2")
    run(render, "--shard", "1/2", "--keep-going", status=1)
    assert "shard 1/2 had 2 failed files" in render("merge", "out", status=1).stderr


def test_merge_finds_a_file_that_a_shard_of_another_job_replaced(render):
    render.write(make_job() | {"sinks": [{"path": "{index}.ppm"}]})
    run_shards(render, 2)
    run(render, "--shard", "0/2", "--set", "count=16", *CHANGE)
    run(render, "--shard", "0/2")
    assert "out/6.ppm is missing or changed; run shard 1/2 again" in render("merge", "out", status=1).stderr
    run(render, "--shard", "1/2")
    assert_merge_is_clean(render)


def test_shards_copied_from_separate_machines(render):
    render.write(make_job("tar"))
    for number in range(3):
        run(render, "--shard", f"{number}/3", out=f"node{number}")
        shutil.copytree(render.folder / f"node{number}", render.folder / "out", dirs_exist_ok=True)
    assert_merge_is_clean(render)


@pytest.mark.parametrize("harm", ["delete", "damage"])
def test_a_shard_mends_its_file_after_a_merge(render, harm):
    render.write(make_job("lines"))
    run_shards(render, 3)
    render("merge", "out")
    path = render.folder / "out/0005.png"
    path.unlink() if harm == "delete" else path.write_bytes(b"oops")
    assert run(render, "--shard", "1/3")["written"] == 1
    assert_lists_are_true(render.folder / "out")
    assert_merge_is_clean(render)


@pytest.mark.parametrize("merges_between", [False, True])
def test_another_count_of_shards_redoes_no_image(render, merges_between):
    render.write(make_job())
    run_shards(render, 2)
    if merges_between:
        render("merge", "out")
    assert written(run_shards(render, 3)) == 0
    assert_merge_is_clean(render)
    assert all(name == "lock" or name.endswith("-of-3") for name in state_names(render.folder / "out"))


def test_sharded_after_unsharded_and_back(render):
    render.write(make_job("tar"))
    run(render)
    assert written(run_shards(render, 2)) == 4  # only each shard's part of the two .jsonl files
    render("verify", "out")
    assert_merge_is_clean(render)
    assert run(render)["written"] == 0
    assert_finished(render.folder / "out", clean_set(render))


def test_only_lists_a_file_that_a_shard_made(render):
    render.write(make_job())
    run(render, "--only", "0")
    run(render, "--shard", "1/2")
    run(render, "--only", "11")
    assert "0011.png" in (render.folder / "out/SHA256SUMS").read_text()


def test_new_archive_size_redoes_the_lines(render):
    for archive_items in (10, 7):
        render.write(make_job("tar", count=40, archive_items=archive_items))
        run_shards(render, 2)
    assert_merge_is_clean(render)


@pytest.mark.parametrize("seed", range(9))
def test_any_history_ends_in_the_clean_set(render, seed):
    choices = random.Random(seed)
    render.write(make_job(KINDS[seed % 3]))
    out = render.folder / "out"

    def settings():
        return "--set", f"shade={choices.choice([1, 2])}", "--set", f"count={choices.choice([9, 12, 12])}"

    for _ in range(4):
        for _ in range(4):
            count = choices.choice([2, 3])
            scope = choices.choice([(), *[("--shard", f"{choices.randrange(count)}/{count}")] * 3])
            run(render, *settings(), *scope, *choices.choice([(), (), ("--only", "1,7"), ("--force",)]))
            assert_lists_are_true(out)
            assert render("merge", "out", status=None).returncode in (0, 1)
            assert_lists_are_true(out)
        last = settings()
        if count := choices.choice([0, 2, 3]):
            run_shards(render, count, *last)
            render("merge", "out")
        else:
            run(render, *last)
        assert clean_set(render, *last).items() <= snapshot(out).items()
