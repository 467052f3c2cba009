"""A run that is killed or stopped leaves only whole files, and the next run goes on from there."""

import itertools
import os
import random
import shutil
import signal
import time

import pytest
from fault_kit import (
    CHANGE,
    KINDS,
    LISTS,
    assert_finished,
    assert_only_whole_files,
    clean_set,
    killed_at,
    make_job,
    need_strace,
    run,
    run_shards,
    started,
    state_names,
    wait_until,
)

from conftest import snapshot

ROUNDS = int(os.environ.get("RENDER_KILL_ROUNDS", "18"))
SEED = os.environ.get("RENDER_KILL_SEED", "1")
CASES = list(itertools.product(KINDS, ["first", "changed"]))
THREADS = 3
RENAMES = "?renameat,?renameat2"


class Trial:
    """A run of the changed job, into an empty folder or over the set of the unchanged one."""

    def __init__(self, render, job, history):
        render.write(job)
        self.render, self.out, self.history = render, render.folder / "out", history
        self.old = clean_set(render) if history == "changed" else {}
        self.new = clean_set(render, *CHANGE)

    def reset(self):
        shutil.rmtree(self.out, ignore_errors=True)
        if self.history == "changed":
            run(self.render)

    def check_and_resume(self, may_lose):
        assert_only_whole_files(self.out, self.old, self.new)
        files = snapshot(self.out)
        waiting = list(self.out.glob(".render/work-all/staged-*"))
        finished = sum(files.get(path) == self.new[path] for path in self.new.keys() - LISTS) + len(waiting)
        if self.old and "manifest.jsonl" not in files:
            assert finished == len(self.new) - len(LISTS), "the manifest left before the new set was ready"
        result = run(self.render, *CHANGE)
        assert result["skipped"] >= finished - may_lose
        assert_finished(self.out, self.new)
        return result["skipped"]


@pytest.mark.parametrize(("kind", "history"), CASES)
def test_kill_at_random_moments(render, kind, history):
    trial = Trial(render, make_job(kind, count=150, side=48, archive_items=10), history)
    moments = random.Random(f"{SEED} {kind} {history}")
    arguments = ("job.yaml", "--out", "out", "--threads", THREADS, *CHANGE)
    start = time.monotonic()
    render(*arguments)
    span = time.monotonic() - start
    rounds = len(range(CASES.index((kind, history)), ROUNDS, len(CASES)))
    kept = []
    while len(kept) < rounds:
        trial.reset()
        with started(render, *arguments) as process:
            time.sleep(moments.uniform(0, span))
            process.kill()
            assert process.wait() in (0, -signal.SIGKILL)
        if process.returncode:
            # Each thread may have had one file named but not yet in the journal.
            kept.append(trial.check_and_resume(may_lose=THREADS))
        else:
            span *= 0.9
    print(f"\n{kind}, {history} run: {rounds} kills, {sum(map(bool, kept))} of them with finished work to keep")


@pytest.mark.parametrize(("kind", "history"), [("lines", "first"), ("tar", "changed"), ("files", "changed")])
@pytest.mark.parametrize("calls", [RENAMES, "unlinkat", "syncfs", "pwrite64"])
def test_kill_at_every_step(render, kind, history, calls):
    need_strace()
    trial = Trial(render, make_job(kind, count=2, archive_items=1), history)
    for number in itertools.count(1):
        trial.reset()
        if not killed_at(render, calls, number, "job.yaml", "--out", "out", "--threads", "1", *CHANGE):
            break
        trial.check_and_resume(may_lose=1)
    assert number > 1


def test_the_old_job_comes_back_after_a_kill_at_any_step(render):
    need_strace()
    trial = Trial(render, make_job(count=2), "changed")
    for number in itertools.count(1):
        trial.reset()
        if not killed_at(render, RENAMES, number, "job.yaml", "--out", "out", "--threads", "1", *CHANGE):
            break
        run(render)
        assert_finished(trial.out, trial.old)
    assert number > 8


def test_only_after_a_kill_among_the_replacements_lists_nothing_false(render):
    need_strace()
    trial = Trial(render, make_job(count=3), "changed")
    trial.reset()
    # Six files are staged, the manifest is retired, and three take their places.
    assert killed_at(render, RENAMES, 11, "job.yaml", "--out", "out", "--threads", "1", *CHANGE)
    assert not (trial.out / "manifest.jsonl").exists()
    run(render, "--only", "2")
    assert_only_whole_files(trial.out, trial.old, trial.new, {name: (trial.out / name).read_bytes() for name in LISTS})
    run(render, *CHANGE)
    assert_finished(trial.out, trial.new)


@pytest.mark.parametrize("victim", [("job.yaml", "--out", "out", "--shard", "1/2", *CHANGE), ("merge", "out")])
def test_kill_a_shard_or_the_merge_at_every_rename(render, victim):
    need_strace()
    trial = Trial(render, make_job("lines", count=2), "changed")
    for number in itertools.count(1):
        trial.reset()
        if victim[0] == "merge":
            run_shards(render, 2, *CHANGE)
        if not killed_at(render, RENAMES, number, *victim, "--threads", "1"):
            break
        assert_only_whole_files(trial.out, trial.old, trial.new)
        run_shards(render, 2, *CHANGE)
        render("merge", "out")
        assert snapshot(trial.out) == trial.new
        assert not [name for name in state_names(trial.out) if name.startswith(("work", "retired"))]
    assert number > 4


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("kind", ["files", "tar"])
def test_a_signal_gives_its_status_and_keeps_the_old_set(render, kind, number):
    render.write(make_job(kind))
    run(render)
    out = render.folder / "out"
    old = snapshot(out)
    endless = ("--set", "count=1000000", "--backend", "cpu", "--threads", 2)
    with started(render, "job.yaml", "--out", "out", *CHANGE, *endless) as process:
        wait_until(lambda: list(out.glob(".render/work-all/staged-*")), process)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    assert old.items() <= snapshot(out).items()
    render("verify", "out")


LONG_JOBS = {
    "many files": make_job(count=1000000),
    "one archive": make_job("tar", count=1000000, archive_items=1000000),
    "labels": make_job(count=100000000) | {"sinks": [{"path": "labels.jsonl.gz"}]},
    "a giant image": {"ops": [{"op": "gradient", "size": [1000000, 1000000]}], "sinks": [{"path": "giant.ppm.gz"}]},
}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("job", LONG_JOBS)
def test_a_signal_stops_a_run_within_a_second(render, job, number):
    render.write(LONG_JOBS[job])
    out = render.folder / "out"

    def seconds_to_stop():
        shutil.rmtree(out, ignore_errors=True)
        with started(render, "job.yaml", "--out", "out", "--backend", "cpu", "--threads", 2) as process:
            wait_until(lambda: list(out.glob(".render/work-all/temp-*")) or list(out.glob("*.png")), process)
            start = time.monotonic()
            process.send_signal(number)
            assert process.wait(60) == 128 + number
            return time.monotonic() - start

    # A busy machine may hold up one try.
    assert any(seconds_to_stop() < 1 for _ in range(4))
    if job != "many files":
        assert not snapshot(out)
        assert not list(out.rglob("temp-*"))
