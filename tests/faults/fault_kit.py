"""The jobs and checks that the fault tests share."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from conftest import RENDER, manifest, snapshot

KINDS = ["files", "tar", "lines"]
CHANGE = ("--set", "shade=2")
LISTS = {"manifest.jsonl", "SHA256SUMS"}


def make_job(kind="files", count=12, side=16, archive_items=4):
    """CHANGE, or any other shade, changes every file of it."""
    job = {
        "count": count,
        "params": {"shade": 1, "part": "index % 3"},
        "ops": [
            {"op": "noise", "size": [side, side]},
            {"op": "line", "from": [0, 0], "to": ["randrange(16)", 9], "color": ["shade", 0, 0]},
        ],
        "sinks": [{"path": "part{part}/{index:04}.ppm"}, {"path": "{index:04}.png"}],
    }
    if kind == "tar":
        job["archive"] = {"path": "train-{shard:02}.tar", "items": archive_items}
    if kind != "files":
        job["sinks"] += [{"path": "labels.jsonl"}, {"path": "meta/labels.jsonl.gz"}]
    return job


def run(render, *arguments, out="out", **options):
    """Renders job.yaml and returns the --json result."""
    return json.loads(render("job.yaml", "--out", out, "--json", *arguments, **options).stdout)


def run_shards(render, count, *arguments, **options):
    return [run(render, "--shard", f"{number}/{count}", *arguments, **options) for number in range(count)]


def clean_set(render, *arguments):
    """What an undisturbed run of job.yaml leaves."""
    run(render, *arguments, out="clean")
    files = snapshot(render.folder / "clean")
    shutil.rmtree(render.folder / "clean")
    return files


def state_names(out):
    return sorted(str(path.relative_to(out / ".render")) for path in (out / ".render").rglob("*"))


def assert_finished(out, clean):
    assert snapshot(out) == clean
    assert state_names(out) == ["lock", "stamps-all"]


def assert_merge_is_clean(render, *arguments):
    render("merge", "out")
    assert snapshot(render.folder / "out") == clean_set(render, *arguments)


def assert_lists_are_true(out):
    """Whichever of the two lists exists describes the files as they are."""
    listed = [(e["sha256"], e["path"]) for e in manifest(out)[1]] if (out / "manifest.jsonl").exists() else []
    if (out / "SHA256SUMS").exists():
        listed += [line.split("  ", 1) for line in (out / "SHA256SUMS").read_text().splitlines()]
    for digest, path in listed:
        assert hashlib.sha256((out / path).read_bytes()).hexdigest() == digest, path


def assert_only_whole_files(out, *sets):
    for path, content in snapshot(out).items():
        assert any(files.get(path) == content for files in sets), path
    assert_lists_are_true(out)


@contextmanager
def started(render, *arguments, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "cwd": render.folder} | options
    with subprocess.Popen([RENDER, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    deadline = time.monotonic() + 60
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def skip_unless_it_works(*command):
    if not shutil.which(command[0]) or subprocess.run(command, capture_output=True, check=False).returncode:
        pytest.skip(f"{command[0]} is missing or not allowed")


def need_strace():
    skip_unless_it_works("strace", "-o", os.devnull, "true")


def traced(render, strace_flags, *arguments):
    """Runs render under strace; returns the process and the calls."""
    log = render.folder / "calls.txt"
    # The leak checker needs ptrace for itself.
    env = os.environ | {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
    command = ["strace", "-f", "-qq", "-y", "-o", log, *strace_flags, RENDER, *arguments]
    done = subprocess.run(command, cwd=render.folder, env=env, capture_output=True, text=True, check=False, timeout=120)
    return done, [line.split(None, 1)[1] for line in log.read_text(errors="replace").splitlines()]


def killed_at(render, calls, number, *arguments):
    """Kills render as a thread enters one of these calls for the number-th time. False if it ends before that."""
    done, _ = traced(render, ["-e", f"trace={calls}", "-e", f"inject={calls}:signal=KILL:when={number}"], *arguments)
    assert done.returncode in (0, -signal.SIGKILL, 128 + signal.SIGKILL), done.stderr
    return done.returncode != 0
