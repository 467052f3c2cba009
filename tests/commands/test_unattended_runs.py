"""What a script, a log or a terminal sees of a run."""

import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import pytest
from command_helpers import SMALL, result

from conftest import RENDER, manifest

LAUNCHED = "ops: [{op: gradient, size: 20, launch: {block: [8, 8]}}]\nsinks: [{path: a.ppm}]\n"
FAULTY = "count: 6\nops: [{op: fill, size: 2, color: 6 // (index - 3) % 5}]\nsinks: [{path: '{index}.ppm'}]\n"
# It outgrows a pipe, so the run lasts until the test reads its output.
PIPED = "count: 2000\nops: [{op: fill, size: 16}]\nsinks: [{path: '-', format: ppm}]\n"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_json_counts_files_and_bytes(render):
    printed = result(render, render.write(SMALL), "--backend", "cpu")
    nbytes = sum(entry["bytes"] for entry in manifest(render.folder / "out/job")[1])
    assert printed.pop("seconds") > 0
    assert printed == {
        "backend": "cpu",
        "items": 8,
        "written": 24,
        "skipped": 0,
        "failed": 0,
        "bytes": nbytes,
        "status": 0,
    }
    (render.folder / "out/job/a/1.ppm").unlink()
    printed = result(render, "job.yaml", "--only", "1-2")
    assert (printed["items"], printed["written"], printed["skipped"]) == (2, 1, 5)


def test_the_summary_goes_to_standard_error_unless_quiet(render):
    done = render(render.write(SMALL), "--out", "here")
    assert done.stdout == ""
    assert re.fullmatch(r"here: 24 files written \([\d.]+ kB\), in [\d.]+ s on cpu\n", done.stderr)
    done = render("job.yaml", "--quiet")
    assert (done.stdout, done.stderr) == ("", "")


def test_a_failed_item_is_exit_1_and_quiet_still_tells_of_it(render):
    render.write(FAULTY)
    assert "item 3" in render("job.yaml", "--quiet", status=1).stderr
    printed = result(render, "job.yaml", "--out", "all", "--keep-going", status=1)
    assert (printed["written"], printed["failed"]) == (5, 1)
    assert "item 3" in printed["error"]


def test_a_bad_job_is_exit_2_and_writes_nothing(render):
    printed = result(render, render.write(SMALL.replace("gradient", "gradiant")), status=2)
    assert "did you mean" in printed["error"]
    assert not (render.folder / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "render --help"),
        ("none.yaml", "cannot read the job file none.yaml"),
        ("job.yaml --thraeds 2", "did you mean --threads?"),
        ("job.yaml -o there", "did you mean --out?"),
        ("job.yaml --zzz", "see 'render --help'"),
        ("job.yaml --threads", "--threads needs a value"),
        ("job.yaml --out --force", "--out needs a value"),
        ("job.yaml --out=", "--out needs a value"),
        ("job.yaml --threads 0", "--threads needs a whole number from 1"),
        ("job.yaml --threads -1", "--threads needs a whole number from 1"),
        ("job.yaml --streams 2.5", "--streams needs a whole number"),
        ("job.yaml --device 99999999999999999999999", "--device needs a whole number"),
        ("job.yaml --memory 512", "--memory needs a size"),
        ("job.yaml --memory 5X", "--memory needs a size"),
        ("job.yaml --backend gpu", "--backend 'gpu'"),
        ("job.yaml --force=yes", "--force takes no value"),
        ("job.yaml --only 8", "8"),
        ("job.yaml --only 5-2", "--only"),
        ("job.yaml --only 1 --only 2", "--only is given twice"),
        ("job.yaml --shard 2/2", "counts from 0"),
        ("job.yaml --set levl=1", "level"),
        ("job.yaml --set level", "NAME=VALUE"),
        ("job.yaml other.yaml", "too many arguments, from 'other.yaml' on"),
        ("verfy out", "did you mean 'render verify'?"),
        ("run job.yaml", "did you mean 'render JOB'?"),
        ("version", "did you mean 'render --version'?"),
        ("--quiet check job.yaml", "the command comes before its flags"),
        ("plan job.yaml --json", "did you mean --format json?"),
        ("plan job.yaml --format svg", "--format 'svg'"),
        ("diff job.yaml", "too few arguments; usage: render diff A B"),
        ("merge nowhere", "there is no folder nowhere"),
        ("ops lime", "line"),
        ("schema jobs", "job or manifest"),
        ("help me", "no command 'me'"),
    ],
)
def test_bad_usage_is_exit_2_with_its_cause(render, arguments, cause):
    render.write(SMALL)
    done = render(*arguments.split(), status=2)
    assert cause in done.stderr
    assert done.stdout == ""
    assert not (render.folder / "out").exists()


@pytest.mark.parametrize("arguments", ["job.yaml --zzz", "job.yaml --threads 0", "diff a", "verify", "merge nowhere"])
def test_json_is_an_object_after_bad_usage_too(render, arguments):
    assert result(render, *arguments.split(), status=2)["error"]


def test_flags_as_people_type_them(render):
    render.write(SMALL, "-odd.yaml")
    render("--out=there", "--backend=CPU", "--memory", "1.5GiB", "--memory=64m", "--only", "1, 3", "--", "-odd.yaml")
    assert {entry["index"] for entry in manifest(render.folder / "there")[1]} == {1, 3}


def test_cuda_without_a_gpu_fails_and_says_why(render):
    done = render(render.write(LAUNCHED), "--backend", "cuda", "--json", env=NO_GPU, status=1)
    printed = json.loads(done.stdout)
    assert re.search("CUDA|GPU", printed["error"])
    assert (printed["backend"], printed["written"]) == ("none", 0)
    assert not (render.folder / "out").exists()


def test_auto_takes_the_cpu_without_a_gpu_or_for_little_work(render):
    done = render(render.write(LAUNCHED), "--json", env=NO_GPU)
    assert json.loads(done.stdout)["backend"] == "cpu"
    assert result(render, render.write(SMALL), "--out", "small")["backend"] == "cpu"


def test_auto_takes_the_gpu_for_a_launch(render, gpu):
    assert result(render, render.write(LAUNCHED))["backend"] == "cuda"
    assert json.loads(render("plan", "job.yaml", "--format", "json").stdout)["backend"] == "cuda"


def traced_spans(render, backend):
    """The spans of a run, by the name of the group of tracks that each lies in."""
    job = SMALL.replace("a/{index}", 'say \\"a\\"/{index}')
    render.job(job, "--trace", "trace.json", "--threads", 3, "--backend", backend)
    events = json.loads((render.folder / "trace.json").read_text())["traceEvents"]
    assert {event["ph"] for event in events} == {"M", "X"}
    groups = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    tracks = {(event["pid"], event["tid"]) for event in events if event["name"] == "thread_name"}
    spans = {name: [] for name in groups.values()}
    for event in (event for event in events if event["ph"] == "X"):
        assert (event["pid"], event["tid"]) in tracks
        assert event["name"] and event["ts"] >= 0 and event["dur"] >= 0
        spans[groups[event["pid"]]].append(event)
    return spans


def test_the_trace_is_trace_event_json(render):
    assert len(traced_spans(render, "cpu")["CPU threads"]) >= 8
    assert "no/trace.json" in render("job.yaml", "--trace", "no/trace.json", status=1).stderr


def test_the_trace_shows_the_streams(render, gpu):
    assert traced_spans(render, "cuda")["CUDA streams"]


def read_until(descriptor, pattern=None):
    """Reads until the pattern shows, or to the end."""
    seen = b""
    while not (pattern and re.search(pattern, seen)):
        assert select.select([descriptor], [], [], 60)[0], seen
        try:
            more = os.read(descriptor, 4096)
        except OSError:  # how a terminal ends
            more = b""
        if not more:
            break
        seen += more
    return seen


def start(render, job, stderr, *arguments, **env):
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
    command = [RENDER, render.write(job), "--backend", "cpu", *arguments]
    return subprocess.Popen(command, cwd=render.folder, env=env, stdout=subprocess.PIPE, stderr=stderr)


def on_terminal(render, job, *arguments, columns=80, wait_for=None, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with start(render, job, theirs, *arguments, **env) as process:
        os.close(theirs)
        seen = read_until(ours, wait_for) if wait_for else b""
        process.stdout.read()
        seen += read_until(ours)
    os.close(ours)
    return seen.decode()


def test_a_terminal_gets_a_bar_that_the_summary_replaces(render):
    seen = on_terminal(render, PIPED, wait_for=rb"s left")
    assert re.search(r"\r\[#* +\] \d+%, [\d,]+ of 2,000 items, [\d.]+/s, [^\r]+ left\x1b\[K", seen)
    assert re.search(r"\r\x1b\[Kstandard output: 2,000 files written [^\r]*\r\n$", seen)


def test_the_bar_never_wraps(render):
    bars = re.findall(r"\r(\[.*?)\x1b\[K", on_terminal(render, PIPED, columns=30, wait_for=rb"\x1b\[K"))
    assert bars
    assert max(map(len, bars)) < 30


def test_a_log_gets_plain_lines(render):
    with start(render, PIPED, subprocess.PIPE) as process:
        seen = read_until(process.stderr.fileno(), rb"\n")
        process.stdout.read()
        seen += process.stderr.read()
    assert re.fullmatch(
        rb"(render: \d+%, [\d,]+ of 2,000 items, [\d.]+/s, [^\r\x1b]+ left\n)+standard output: .*\n", seen
    )


@pytest.mark.parametrize(("env", "colored"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal_unless_turned_off(render, env, colored):
    seen = on_terminal(render, SMALL.replace("gradient", "gradiant"), **env)
    assert "error:" in seen
    assert ("\x1b[" in seen) == colored
    assert "\x1b" not in render("job.yaml", status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_exit_128_plus_its_number(render, number):
    with start(render, PIPED, subprocess.PIPE) as process:
        assert process.stdout.read(2) == b"P6"
        process.send_signal(number)
        assert process.wait(60) == 128 + number
