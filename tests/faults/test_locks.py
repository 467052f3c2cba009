"""Runs on one folder are refused exactly when their items could overlap."""

import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from fault_kit import (
    assert_finished,
    assert_merge_is_clean,
    clean_set,
    make_job,
    need_strace,
    run,
    started,
    traced,
    wait_until,
)

from conftest import snapshot


@contextmanager
def holding_the_lock(render, *arguments):
    """A run that is paused early on. It writes only under endless/."""
    job = make_job(count=1000000) | {"sinks": [{"path": "endless/{index}.ppm"}]}
    render.write(job, "endless.yaml")
    with started(render, "endless.yaml", "--out", "out", "--backend", "cpu", "--threads", 1, *arguments) as process:
        wait_until((render.folder / "out/endless").exists, process)
        process.send_signal(signal.SIGSTOP)
        yield process


@pytest.mark.parametrize(
    ("first", "second"),
    [("", ""), ("", "0/2"), ("1/2", ""), ("1/2", "1/2"), ("1/2", "1/3")],
)
def test_an_overlapping_run_is_refused(render, first, second):
    render.write(make_job())
    with holding_the_lock(render, *(["--shard", first] if first else [])):
        refused = render("job.yaml", "--out", "out", *(["--shard", second] if second else []), status=1)
        assert "another run is using out" in refused.stderr
        assert "another run is using out" in render("merge", "out", status=1).stderr
    assert all(path.startswith("endless/") for path in snapshot(render.folder / "out"))


def test_a_refused_run_leaves_the_first_ones_work_alone(render):
    render.write(make_job())
    with holding_the_lock(render) as process:
        render("job.yaml", "--out", "out", status=1)
        process.send_signal(signal.SIGCONT)
        done = len(list((render.folder / "out/endless").iterdir()))
        wait_until((render.folder / f"out/endless/{done + 10}.ppm").exists, process)
        assert (render.folder / "out/.render/work-all/journal-0").exists()


def test_a_stopped_run_without_the_lock_leaves_the_folder_alone(render):
    render.write(make_job(count=1000, side=64) | {"sinks": [{"path": "-", "format": "ppm"}]})
    temporary = render.folder / "out/.render/work-all/temp-other"
    with holding_the_lock(render), started(render, "job.yaml", "--out", "out", stdout=subprocess.PIPE) as stuck:
        temporary.touch()
        assert stuck.stdout.read(2) == b"P6"
        stuck.terminate()
        assert stuck.wait(60) == 128 + signal.SIGTERM
        assert temporary.exists()


def test_another_shard_runs_meanwhile(render):
    render.write(make_job())
    with holding_the_lock(render, "--shard", "1/3"):
        assert run(render, "--shard", "0/3")["written"] == run(render, "--shard", "2/3")["written"] == 8


def test_a_lock_dies_with_its_process(render):
    render.write(make_job())
    with holding_the_lock(render):
        render("job.yaml", "--out", "out", status=1)
    run(render)
    for path in (render.folder / "out/endless").iterdir():
        path.unlink()  # the kill may fall between a file and its journal entry, so pruning alone could miss one
    run(render, "--prune")
    assert_finished(render.folder / "out", clean_set(render))


def test_a_file_system_without_locks_gets_a_warning(render):
    need_strace()
    render.write(make_job())
    lock = render.folder / "out/.render/lock"
    done, _ = traced(render, ["-P", lock, "-e", "inject=fcntl:error=ENOLCK"], "job.yaml", "--out", "out")
    assert done.returncode == 0
    assert "warning: the file system of out has no locks" in done.stderr
    assert_finished(render.folder / "out", clean_set(render))


@pytest.mark.parametrize("kind", ["tar", "lines"])
def test_shards_side_by_side(render, kind):
    render.write(make_job(kind, count=200))
    for shade in ("shade=1", "shade=2"):
        with ExitStack() as stack:
            shards = [
                stack.enter_context(started(render, "job.yaml", "--out", "out", "--set", shade, "--shard", f"{i}/6"))
                for i in range(6)
            ]
            for shard in shards:
                assert shard.wait(120) == 0, shard.stderr.read()
        assert_merge_is_clean(render, "--set", shade)
