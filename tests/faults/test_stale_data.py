"""Ways for a folder to end up with, or vouch for, bytes that a clean run would not give."""

import hashlib
import resource
import shutil
import signal
import subprocess
from random import Random

import pytest
from fault_kit import (
    assert_lists_are_true,
    assert_merge_is_clean,
    clean_set,
    make_job,
    need_strace,
    run,
    run_shards,
    started,
    traced,
    wait_until,
)

from conftest import snapshot

READS_INPUTS = {
    "count": 4,
    "ops": [{"op": "image", "path": "in{index}.pnm"}, {"op": "rect", "center": [0, 0], "extent": 1, "color": "tomato"}],
    "sinks": [{"path": "{index}.png"}, {"path": "labels.jsonl"}],
}
ARCHIVE = {"archive": {"path": "all.tar"}}


def write_inputs(render, count=4):
    for index in range(count):
        (render.folder / f"in{index}.pnm").write_text(f"P3 1 1 255 1 2 {index}\n")


def failing_reads(render, path, when="1+"):
    need_strace()
    return ["-P", render.folder / path, "-e", f"inject=read,pread64:error=EIO:when={when}"]


def assert_is_clean(render):
    assert snapshot(render.folder / "out") == clean_set(render)


@pytest.mark.parametrize("shard_count", [0, 3])
def test_labels_follow_inputs(render, shard_count):
    write_inputs(render)
    render.write(READS_INPUTS)
    for maxval in (255, 65535):
        (render.folder / "in1.pnm").write_text(f"P3 1 1 {maxval} 1 2 3\n")
        if run_shards(render, shard_count):
            render("merge", "out")
        assert not shard_count or run(render)["written"] == 0
        run(render)
        assert_is_clean(render)
    assert run(render)["written"] == 0


def test_masks_and_labels_tell_a_shared_op_from_two_equal_ones(render):
    disc = {"op": "ellipse", "size": 8, "center": [4, 4], "radius": 3}
    for second in "aba":
        ops = [disc | {"id": "a"}, disc | {"id": "b"}, {"op": "blend", "inputs": ["a", second]}]
        render.write({"ops": ops, "sinks": [{"path": "mask.pgm", "field": "instances"}, {"path": "a.json"}]})
        run(render)
        assert_is_clean(render)


@pytest.mark.parametrize("flags", [[], ["--memory", "64K"]])
def test_an_input_that_changes_in_mid_run_leaves_no_false_recipe(render, flags):
    """The pipe holds the run between the first item and the last, which read the same file."""
    for number in range(2):
        (render.folder / f"in{number}.pgm").write_bytes(b"P5 512 512 255\n" + bytes([number]) * 512**2)
    job = {"count": 40, "params": {"n": "min(index % 39, 1)"}, "ops": [{"op": "image", "path": "in{n}.pgm"}]}
    render.write(job | {"sinks": [{"path": "-", "format": "pgm"}, {"path": "{index}.png"}]})
    first = (render.folder / "in0.pgm").read_bytes()
    with started(render, "job.yaml", "--out", "out", "--threads", 1, *flags, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        (render.folder / "in0.pgm").write_bytes(first[:-1] + b"\7")
        _, messages = process.communicate()
        assert process.returncode == 0 or b"in0.pgm has changed" in messages
    (render.folder / "in0.pgm").write_bytes(first)
    out = render.folder / "out"
    render("job.yaml", "--out", out)
    assert (out / "0.png").read_bytes() == (out / "39.png").read_bytes()
    render("verify", out, "--job", "job.yaml")


def test_an_input_is_read_once_and_only_if_its_item_is_wanted(render):
    need_strace()
    write_inputs(render)
    render.write(READS_INPUTS | {"sinks": [{"path": "{index}.png"}, {"path": "{index}.ppm"}, {"path": "labels.jsonl"}]})
    for flags, wanted in ([], range(4)), (["--only", "2", "--force"], [2]), (["--only", "2"], [2]):
        _, calls = traced(render, ["-e", "trace=openat"], "job.yaml", "--out", "out", *flags)
        assert sorted(call.split('"')[1] for call in calls if '.pnm"' in call) == [f"in{n}.pnm" for n in wanted]


def test_a_read_error_is_no_missing_input(render):
    write_inputs(render)
    render.write(READS_INPUTS | ARCHIVE)
    done, _ = traced(render, failing_reads(render, "in1.pnm", "1"), "job.yaml", "--out", "out", "--threads", "1")
    assert done.returncode == 1 and "in1.pnm: Input/output error" in done.stderr
    run(render)
    (render.folder / "in1.pnm").unlink()
    assert "in1.pnm" in run(render, status=1)["error"]


@pytest.mark.parametrize("when", ["1+", "2", "3", "4"])
def test_only_keeps_the_lines_that_it_cannot_read(render, when):
    render.write(make_job("lines"))
    run(render)
    before = snapshot(render.folder / "out")
    traced(
        render, failing_reads(render, "out/labels.jsonl", when), "job.yaml", "--out", "out", "--only", "0", "--force"
    )
    assert (render.folder / "out/labels.jsonl").read_bytes() == before["labels.jsonl"]
    assert_lists_are_true(render.folder / "out")


@pytest.mark.parametrize("path", ["labels.jsonl", "meta/labels.jsonl.gz"])
@pytest.mark.parametrize("damage", [lambda data: data[:40] + b"X" + data[41:], lambda data: data[:-30]])
def test_only_writes_damaged_lines_anew(render, path, damage):
    render.write(make_job("lines"))
    run(render)
    file = render.folder / "out" / path
    file.write_bytes(damage(file.read_bytes()))
    assert "all its items are written again" in render("job.yaml", "--out", "out", "--only", 0).stderr
    assert_is_clean(render)


def test_older_lines_in_shards_are_not_taken_for_new_ones(render):
    render.write(make_job("lines"))
    run_shards(render, 2)
    run_shards(render, 2, "--set", "shade=2", "--only", "0,11")
    render("merge", "out")
    run(render, "--set", "shade=2")
    assert snapshot(render.folder / "out") == clean_set(render, "--set", "shade=2")


def test_a_damaged_digest_in_a_stamp_costs_only_work(render):
    render.write(make_job())
    run(render)
    digest = hashlib.sha256((render.folder / "out/0000.png").read_bytes()).digest()
    stamps = render.folder / "out/.render/stamps-all"
    assert digest in stamps.read_bytes()
    stamps.write_bytes(stamps.read_bytes().replace(digest, bytes([digest[0] ^ 1]) + digest[1:]))
    assert run(render, "--set", "count=13")["written"] == 3
    assert_lists_are_true(render.folder / "out")


@pytest.mark.parametrize("kind", ["tar", "lines"])
@pytest.mark.parametrize("shard_count", [0, 2])
def test_any_damage_to_the_working_state_costs_only_work(render, kind, shard_count):
    rng = Random(shard_count)
    render.write(make_job(kind, count=4, archive_items=2))
    clean = clean_set(render)
    out = render.folder / "out"
    for _ in range(25):
        shutil.rmtree(out, ignore_errors=True)
        run_shards(render, shard_count) or run(render)
        file = rng.choice(sorted(path for path in (out / ".render").iterdir() if path.stat().st_size))
        data = bytearray(file.read_bytes())
        at = rng.randrange(len(data))
        data[at] ^= 1 << rng.randrange(8)
        file.write_bytes(data if rng.random() < 0.7 else data[: data.rfind(b"\n", 0, at) + 1])
        if not shard_count:
            (out / "SHA256SUMS").unlink()
            run(render)
        elif render("merge", out, status=None).returncode:
            run_shards(render, shard_count)
            render("merge", out)
        assert snapshot(out) == clean, (file.name, at)


def test_merge_does_not_take_a_read_error_for_a_change(render):
    render.write(make_job("lines"))
    run_shards(render, 2)
    done, _ = traced(render, failing_reads(render, "out/.render/lines-0-of-2.0"), "merge", "out")
    assert done.returncode == 1 and "Input/output error" in done.stderr
    assert_merge_is_clean(render)


def test_merge_warns_of_missing_locks(render):
    need_strace()
    render.write(make_job())
    run_shards(render, 2)
    flags = ["-P", render.folder / "out/.render/lock", "-e", "inject=fcntl:error=ENOSYS"]
    done, _ = traced(render, flags, "merge", "out")
    assert done.returncode == 0 and "has no locks" in done.stderr


def test_a_file_that_would_be_lost_to_letter_case_stops_the_run(render):
    """The run tells such a file system by finding its lock under another spelling."""
    (render.folder / "out/.render").mkdir(parents=True)
    (render.folder / "out/.render/LOCK").symlink_to("lock")
    job = {"matrix": {"letter": ["a", "A"]}, "ops": [{"op": "checker", "size": 4}]}
    render.write(job | {"sinks": [{"path": "{letter}.png"}]})
    assert "'a.png' and 'A.png'" in run(render, status=1)["error"]
    assert not snapshot(render.folder / "out")
    render.write(job | {"sinks": [{"path": "{letter}.png"}]} | ARCHIVE)
    assert run(render)["written"] == 1


def test_a_signal_stops_a_run_whose_messages_nobody_reads(render):
    render.write(
        make_job(count=100000, side=256) | {"sinks": [{"path": "-", "format": "ppm"}, {"path": "{index}.json"}]}
    )
    with started(render, "job.yaml", "--out", "out", stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.read(1)
        wait_until((render.folder / "out/0.json").exists, process)
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM


def test_more_sinks_than_open_files(render):
    render.write({"ops": [{"op": "noise", "size": [1024, 128]}], "sinks": [{"path": f"{n}.ppm"} for n in range(80)]})
    run(
        render,
        "--threads",
        2,
        "--memory",
        "2M",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)),
    )
    assert_is_clean(render)


def test_the_soft_limit_on_open_files_is_raised(render):
    render.write(make_job(count=100, side=256) | {"sinks": [{"path": "-", "format": "ppm"}]})

    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 512))

    with started(render, "job.yaml", stdout=subprocess.PIPE, preexec_fn=lower) as process:
        process.stdout.read(1)
        assert resource.prlimit(process.pid, resource.RLIMIT_NOFILE) == (512, 512)
