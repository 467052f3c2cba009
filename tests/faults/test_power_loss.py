"""Nothing vouches for bytes that may not be on disk. strace shows the order of writes, syncs and renames."""

import os
import re

import pytest
from fault_kit import (
    CHANGE,
    KINDS,
    assert_finished,
    clean_set,
    killed_at,
    make_job,
    need_strace,
    run,
    run_shards,
    traced,
)

CALLS = "write,pwrite64,?renameat,?renameat2,unlinkat,sync,syncfs,fsync,fdatasync"


@pytest.fixture(autouse=True)
def strace():
    need_strace()


def letter(call):
    """S sync, F folder sync, w write, p a file takes its name, x a list goes, L a list comes, T stamps come."""
    name = call.split("(")[0]
    texts = re.findall(r'"([^"]*)"', call)
    if name in ("sync", "syncfs", "fsync", "fdatasync"):
        return "S" if name == "syncfs" else "F"
    if "write" in name:
        return "w" if "/temp-" in call.split(",")[0] else ""
    if not texts or "ENOENT" in call:
        return ""
    is_list = re.fullmatch(r"manifest\.jsonl|SHA256SUMS|shard-\d+-of-\d+", texts[-1])
    if name == "unlinkat":
        return "x" if is_list else ""
    if is_list:
        return "L"
    return {"retired": "x", "stamps": "T", "staged": ""}.get(re.split(r"[-.]", texts[-1])[0], "p")


def steps(render, *arguments):
    done, calls = traced(render, ["-e", f"trace={CALLS}"], *arguments)
    assert done.returncode == 0, done.stderr
    return "".join(map(letter, calls))


@pytest.mark.parametrize("kind", KINDS)
def test_one_sync_comes_between_the_files_and_the_manifest(render, kind):
    render.write(make_job(kind, count=40))
    assert re.fullmatch("[wp]+SLLFw+T", steps(render, "job.yaml", "--out", "out"))
    assert steps(render, "job.yaml", "--out", "out") == ""


@pytest.mark.parametrize("kind", KINDS)
def test_the_old_manifest_is_off_the_disk_before_a_file_is_replaced(render, kind):
    render.write(make_job(kind, count=40))
    run(render)
    assert re.fullmatch("w+SxxSp+SLLFw+T", steps(render, "job.yaml", "--out", "out", *CHANGE))


def test_shards_and_the_merge_keep_the_same_order(render):
    render.write(make_job("lines"))
    shard = ("job.yaml", "--out", "out", "--shard", "0/2")
    assert re.fullmatch("[wp]+SLFw+T", steps(render, *shard))
    run_shards(render, 2)
    assert re.fullmatch("w+SSppSLLF", steps(render, "merge", "out"))
    assert re.fullmatch("w+SxxxSp+SLFw+T", steps(render, *shard, *CHANGE))


def lose_content(path):
    """As after a power cut: the name, size and time reached the disk, and the bytes did not."""
    status = path.stat()
    with path.open("r+b") as file:
        file.write(bytes(status.st_size))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def files_read(render, *arguments):
    done, calls = traced(render, ["-e", "trace=read,pread64,mmap"], "job.yaml", "--out", "out", *arguments)
    assert done.returncode == 0, done.stderr
    return {path for call in calls for path in re.findall(r"/out/([^>]*\.p[np][gm])>", call)}


def test_after_an_unclean_end_every_file_is_read(render):
    render.write(make_job())
    assert killed_at(render, "syncfs", 1, "job.yaml", "--out", "out")
    assert len(files_read(render)) == 24
    assert not files_read(render)


@pytest.mark.parametrize("history", ["first", "changed"])
def test_bytes_lost_before_the_sync_are_rendered_again(render, history):
    render.write(make_job())
    out = render.folder / "out"
    if history == "changed":
        run(render)
    assert killed_at(render, "syncfs", 1, "job.yaml", "--out", "out", *CHANGE)
    unsynced = sorted(out.glob("*.png" if history == "first" else ".render/work-all/staged-*"))
    lose_content(unsynced[0])
    unsynced[1].write_bytes(b"")
    unsynced[2].unlink()
    result = run(render, *CHANGE)
    assert (result["written"], result["skipped"]) == (3, 21)
    assert_finished(out, clean_set(render, *CHANGE))


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: bytes(len(data)), lambda data: data[::-1]])
@pytest.mark.parametrize("name", ["work-all/journal-0", "stamps-all"])
def test_state_that_did_not_reach_the_disk_only_costs_work(render, name, damage):
    render.write(make_job())
    if name == "stamps-all":
        run(render)
    else:
        assert killed_at(render, "syncfs", 1, "job.yaml", "--out", "out")
    path = render.folder / "out/.render" / name
    path.write_bytes(damage(path.read_bytes()))
    run(render)
    assert_finished(render.folder / "out", clean_set(render))


def test_a_change_that_keeps_size_and_time_is_found(render):
    render.write(make_job())
    run(render)
    lose_content(render.folder / "out/0003.png")
    assert run(render)["written"] == 1
    assert_finished(render.folder / "out", clean_set(render))
