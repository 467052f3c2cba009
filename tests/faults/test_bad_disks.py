"""A write that cannot work gives exit 1 with the path and the cause, and harms nothing."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from fault_kit import (
    CHANGE,
    KINDS,
    assert_finished,
    assert_lists_are_true,
    assert_only_whole_files,
    clean_set,
    make_job,
    need_strace,
    run,
    run_shards,
    skip_unless_it_works,
    started,
    traced,
)

from conftest import RENDER, snapshot

NOBODY = 65534
PAGE = resource.getpagesize()


@pytest.fixture
def small_disk(render):
    """Makes `out` a folder on a tmpfs of 256 pages. The mount is private to a process, and is reached through it."""
    private = ["unshare", "--mount"] + (["--map-root-user"] if os.geteuid() else [])
    mount = f"mount -t tmpfs -o size={256 * PAGE} none {render.folder}/disk"
    (render.folder / "disk").mkdir()
    skip_unless_it_works(*private, "sh", "-c", mount)
    command = [*private, "sh", "-c", f"{mount} && echo && read -r _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        disk = Path(f"/proc/{holder.pid}/root{render.folder}/disk")
        (disk / "out").mkdir()
        (render.folder / "out").symlink_to(disk / "out")
        yield disk


def leave_free(disk, pages):
    (disk / "filler").unlink(missing_ok=True)
    (disk / "filler").write_bytes(b"x" * (shutil.disk_usage(disk).free - pages * PAGE))


def assert_no_temporary_files(out):
    assert not list((out / ".render").rglob("temp-*"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("history", ["first", "changed"])
def test_a_disk_that_fills_at_any_point(render, small_disk, kind, history):
    render.write(make_job(kind, count=3, archive_items=2))
    old, new, out = clean_set(render), clean_set(render, *CHANGE), small_disk / "out"
    for pages in range(100):
        if history == "changed":
            run(render)
        leave_free(small_disk, pages)
        done = render("job.yaml", "--out", "out", *CHANGE, status=None)
        if done.returncode == 0:
            break
        assert done.returncode == 1
        assert "out/" in done.stderr and "No space left on device" in done.stderr
        assert_only_whole_files(out, old, new)
        assert_no_temporary_files(out)
        if history == "changed":
            assert snapshot(out) == old
        (small_disk / "filler").unlink()
        run(render, *CHANGE)
        assert_finished(out, new)
        shutil.rmtree(out)
        out.mkdir()
    assert pages > 4
    assert snapshot(out) == new


def test_a_full_disk_fails_a_merge_and_keeps_the_shards(render, small_disk):
    render.write(make_job("lines", count=4))
    run_shards(render, 2)
    leave_free(small_disk, 1)
    assert "No space left on device" in render("merge", "out", status=1).stderr
    assert_no_temporary_files(small_disk / "out")
    (small_disk / "filler").unlink()
    render("merge", "out")
    assert snapshot(small_disk / "out") == clean_set(render)


def test_a_job_too_big_for_the_disk_is_warned_of_first(render, small_disk):
    render.write(make_job(count=2))
    assert "warning" not in render("job.yaml", "--out", "out").stderr
    lines = render("job.yaml", "--out", "out", "--set", "count=100000", status=1).stderr.splitlines()
    assert "warning" in lines[0] and "disk space" in lines[0]
    assert "No space left on device" in lines[1]
    assert_lists_are_true(small_disk / "out")


@pytest.mark.parametrize(("kind", "named"), [("files", ".ppm"), ("tar", ".tar")])
def test_a_file_size_limit(render, kind, named):
    render.write(make_job(kind, side=64))
    run(render)
    out = render.folder / "out"
    old = snapshot(out)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    message = render("job.yaml", "--out", "out", *CHANGE, status=1, preexec_fn=limit).stderr
    assert "out/" in message and f"{named}: File too large" in message
    assert snapshot(out) == old
    assert_no_temporary_files(out)
    run(render, *CHANGE)
    assert_finished(out, clean_set(render, *CHANGE))


@pytest.fixture
def as_user(render):
    """Runs render as a user whom permissions bind, which they do not for root."""
    identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    render.folder.chmod(0o777)
    program = shutil.copy(RENDER, render.folder / "program")
    return lambda *arguments, **options: render(*arguments, executable=program, **identity, **options)


@pytest.mark.parametrize("locked", [".", "part1", ".render"])
def test_a_read_only_folder(render, as_user, locked):
    render.write(make_job())
    run(as_user)
    out = render.folder / "out"
    old = snapshot(out)
    (out / locked).chmod(0o555)
    message = as_user("job.yaml", "--out", "out", *CHANGE, status=1).stderr
    (out / locked).chmod(0o755)
    assert f"{Path('out', locked)}/" in message and "Permission denied" in message
    assert snapshot(out) == old
    run(as_user, *CHANGE)
    assert_finished(out, clean_set(render, *CHANGE))


def test_an_output_folder_that_cannot_be_made(render, as_user):
    render.write(make_job())
    (render.folder / "shut").mkdir(0o555)
    assert "shut/out: Permission denied" in as_user("job.yaml", "--out", "shut/out", status=1).stderr
    assert "job.yaml: Not a directory" in render("job.yaml", "--out", "job.yaml", status=1).stderr


def test_an_unreadable_manifest_is_not_taken_for_none(render, as_user):
    render.write(make_job())
    run(as_user)
    out = render.folder / "out"
    old = snapshot(out)
    (out / "manifest.jsonl").chmod(0)
    message = as_user("job.yaml", "--out", "out", "--only", "1", status=1).stderr
    (out / "manifest.jsonl").chmod(0o644)
    assert "out/manifest.jsonl: Permission denied" in message
    assert snapshot(out) == old


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("files", "part1/0004.ppm"),
        ("tar", "train-01.tar"),
        ("lines", "labels.jsonl"),
        ("files", "manifest.jsonl"),
        ("files", "SHA256SUMS"),
    ],
)
def test_a_folder_in_a_files_place(render, kind, path):
    render.write(make_job(kind))
    run(render)
    out = render.folder / "out"
    (out / path).unlink()
    (out / path).mkdir()
    (out / path / "notes").write_text("mine")
    before = snapshot(out)
    assert f"out/{path}: a folder" in render("job.yaml", "--out", "out", *CHANGE, status=1).stderr
    assert snapshot(out) == before
    shutil.rmtree(out / path)
    run(render, *CHANGE)
    assert_finished(out, clean_set(render, *CHANGE))


def test_a_folder_in_a_joined_files_place(render):
    render.write(make_job("lines"))
    run(render)
    run_shards(render, 2)
    out = render.folder / "out"
    (out / "meta/labels.jsonl.gz").unlink()
    (out / "meta/labels.jsonl.gz").mkdir()
    before = snapshot(out)
    assert "out/meta/labels.jsonl.gz: a folder" in render("merge", "out", status=1).stderr
    assert snapshot(out) == before


def test_a_file_in_a_folders_place(render):
    render.write(make_job())
    (render.folder / "out").mkdir()
    (render.folder / "out/part1").write_text("mine")
    assert "out/part1: Not a directory" in render("job.yaml", "--out", "out", status=1).stderr
    assert (render.folder / "out/part1").read_text() == "mine"


def test_a_failed_sync_installs_no_manifest(render):
    need_strace()
    render.write(make_job())
    done, _ = traced(render, ["-e", "trace=syncfs", "-e", "inject=syncfs:error=EIO"], "job.yaml", "--out", "out")
    assert done.returncode == 1
    assert "out" in done.stderr and "Input/output error" in done.stderr
    assert not (render.folder / "out/manifest.jsonl").exists()


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_for_the_report_harms_no_file(render, stream):
    render.write(make_job("lines"))
    reader, writer = os.pipe()
    os.close(reader)
    with started(render, "job.yaml", "--out", "out", "--json", **{stream: writer}) as process:
        os.close(writer)
        assert process.wait(60) in (0, 1)
    assert_finished(render.folder / "out", clean_set(render))


def test_a_closed_pipe_for_images_harms_no_file(render):
    job = make_job(count=200, side=64)
    render.write(job)
    clean = clean_set(render)
    job["sinks"].append({"path": "-", "format": "ppm"})
    render.write(job, "piped.yaml")
    with started(render, "piped.yaml", "--out", "out", stdout=subprocess.PIPE) as process:
        assert process.stdout.read(2) == b"P6"
        process.stdout.close()
        assert process.wait(60) == 1
        assert b"standard output: Broken pipe" in process.stderr.read()
    assert_only_whole_files(render.folder / "out", clean)
    assert_no_temporary_files(render.folder / "out")


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_standard_streams_put_no_message_in_a_file(render, closing):
    render.write(make_job())
    run(render, "--set", "count=13")
    script = f'exec "$0" job.yaml --out out --json {closing}'
    assert subprocess.run(["sh", "-c", script, RENDER], cwd=render.folder, check=False).returncode in (0, 1)
    assert clean_set(render).items() <= snapshot(render.folder / "out").items()
    assert not (render.folder / "out/.render/lock").read_bytes()
