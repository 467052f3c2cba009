"""cluster/submit-slurm under a real Slurm."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from one_node_slurm import running_slurm

from conftest import RENDER, ROOT, snapshot

pytestmark = pytest.mark.skipif("RENDER_TEST_SLURM" not in os.environ, reason="scripts/test-slurm runs these")

# The names need quoting all the way to the node.
JOB_NAME, OUT = "night's job.yaml", "the $set"
JOB = {
    "count": 30,
    "params": {"ink": "red", "strokes": 3},
    "ops": [
        {"op": "fill", "size": [200, 200], "color": "navy"},
        {"op": "ellipse", "repeat": "strokes", "center": ["randrange(200)", 99], "radius": 80, "color": "ink"},
    ],
    "sinks": [{"path": "{index:03}.png"}, {"path": "labels.jsonl.gz"}],
}
ARCHIVE = {"archive": {"path": "{shard}.tar", "items": 4}}


@pytest.fixture
def slurm(request, render):
    """It ends before the scratch folder does."""
    with running_slurm(has_gpus=getattr(request, "param", False)) as running:
        yield running


def submit(slurm, render, *arguments, **env):
    """Waits for the end, and returns the array's tasks and the merge job."""
    env = slurm.env | {"RENDER": str(RENDER)} | env
    command = [ROOT / "cluster/submit-slurm", *arguments]
    done = subprocess.run(command, cwd=render.folder, env=env, capture_output=True, text=True, check=False, timeout=60)
    assert done.returncode == 0, done.stderr
    slurm.wait_for_empty_queue()
    for log in sorted(render.folder.glob("slurm-*.out")):
        print(log.name, log.read_text(), sep="\n")
    return slurm.jobs(re.search(r"array (\d+)", done.stderr)[1]), slurm.jobs(done.stdout.strip())[0]


def assert_same_as_unsharded(render, merge, *arguments):
    assert merge["JobState"] == "COMPLETED"
    render(JOB_NAME, "--out", "unsharded", *arguments)
    assert snapshot(render.folder / OUT) == snapshot(render.folder / "unsharded")


@pytest.mark.parametrize(
    ("array", "numbers", "extra"),
    [("3", [0, 1, 2], {}), ("1-4%1", [1, 2, 3, 4], ARCHIVE), ("5-14:4", [5, 9, 13], {}), ("1", [0], {})],
)
def test_an_array_gives_the_unsharded_set(slurm, render, array, numbers, extra):
    render.write(JOB | extra, JOB_NAME)
    change = ("--set", "ink=choice(gold, teal)")
    tasks, merge = submit(slurm, render, "--time=5", array, JOB_NAME, OUT, *change)
    assert sorted(int(task["ArrayTaskId"]) for task in tasks) == numbers
    assert all(job["TimeLimit"] == "00:05:00" and "TresPerNode" not in job for job in [*tasks, merge])
    assert_same_as_unsharded(render, merge, *change)


def test_a_task_that_is_killed_and_requeued_goes_on(slurm, render):
    # Slow enough that most of the shard is still to do when its fourth file appears.
    slow = [JOB["ops"][0] | {"size": [600, 600]}, *JOB["ops"][1:], {"op": "noise"}, {"op": "blur", "sigma": 6}]
    render.write(JOB | {"count": 90, "ops": slow}, JOB_NAME)
    env = {"RENDER": str(Path(__file__).with_name("kill_once.sh")), "REAL_RENDER": str(RENDER)}
    env |= {"VICTIM": "2", "VICTIM_FILE": f"{OUT}/033.png"}
    tasks, merge = submit(slurm, render, "1-3", JOB_NAME, OUT, "--json", **env)
    assert {task["ArrayTaskId"]: task["Restarts"] for task in tasks} == {"1": "0", "2": "1", "3": "0"}
    log = next(render.folder.glob("slurm-*_2.out")).read_text()
    assert "the first try ended with 137" in log
    second_try = json.loads(log.splitlines()[-1])
    assert second_try["skipped"] >= 3 and second_try["written"] > 1
    assert_same_as_unsharded(render, merge)
    assert not list((render.folder / OUT).glob(".render/work-*"))


def test_a_failed_task_cancels_the_merge(slurm, render):
    render.write(JOB, JOB_NAME)
    tasks, merge = submit(slurm, render, "2", JOB_NAME, OUT, "--set", "strokes=abs(9 // (index - 20))")
    assert sorted(task["JobState"] for task in tasks) == ["COMPLETED", "FAILED"]
    assert merge["JobState"] == "CANCELLED"
    assert not (render.folder / OUT / "manifest.jsonl").exists()


@pytest.mark.parametrize("slurm", [True], indirect=True)
@pytest.mark.parametrize(("flags", "wants_gpu"), [([], True), (["--partition=main"], True), (["--gres=none"], False)])
def test_each_task_gets_a_gpu_where_there_are_any(slurm, render, flags, wants_gpu):
    render.write(JOB, JOB_NAME)
    tasks, merge = submit(slurm, render, *flags, "2", JOB_NAME, OUT, "--backend", "cpu")
    assert [task.get("TresPerNode", "").endswith("gpu:1") for task in tasks] == [wants_gpu] * 2
    assert "TresPerNode" not in merge
    assert_same_as_unsharded(render, merge)


@pytest.mark.parametrize("slurm", [True], indirect=True)
def test_a_dependency_and_per_gpu_flags_leave_the_merge_waiting_for_the_array(slurm, render):
    render.write(JOB, JOB_NAME)
    flags = ["--dependency=singleton", "--gpus=1", "--cpus-per-gpu=1", "--mem-per-gpu=50M"]
    tasks, merge = submit(slurm, render, *flags, "3", JOB_NAME, OUT, "--backend", "cpu")
    assert [task["JobState"] for task in tasks] == ["COMPLETED"] * 3
    assert_same_as_unsharded(render, merge)
