"""A GPU that is there but unusable, played by the emulated one; and traces as Perfetto needs them."""

import itertools
import json
from decimal import Decimal

import pytest

JOB = {
    "count": 24,
    "ops": [
        {"id": "a", "op": "noise", "size": [16, 8], "launch": {"block": 32}},
        {"id": "b", "op": "blur", "sigma": 1},
        {"id": "c", "op": "noise", "size": [8, 8]},
    ],
    "sinks": [{"input": name, "path": name + "{index}.ppm"} for name in "abc"],
}


def run_emulated(emulated, *arguments, error=0):
    env = {"EMULATED_GPU_ERROR": str(error)}
    return emulated(emulated.write(JOB), "--out", "out", "--json", *arguments, status=None, env=env)


@pytest.mark.parametrize(
    ("error", "cause", "driver"), [(35, "too old", "12.4"), (46, "busy", "13.0"), (209, "no kernel image", "13.0")]
)
def test_an_unusable_gpu_gets_one_warning_with_both_versions(emulated, error, cause, driver):
    done = run_emulated(emulated, error=error)
    assert done.returncode == 0 and json.loads(done.stdout)["backend"] == "cpu"
    (warning,) = [line for line in done.stderr.splitlines() if "warning" in line]
    assert cause in warning
    assert f"the driver is for CUDA {driver}; this build has CUDA 13.0, and needs driver 580 or later" in warning
    assert run_emulated(emulated, "--backend", "cuda", error=error).returncode == 1


def test_no_gpu_gets_no_warning(emulated):
    done = run_emulated(emulated, error=100)
    assert done.returncode == 0 and "warning" not in done.stderr


def stream_spans(path):
    events = json.loads(path.read_text(), parse_float=Decimal)["traceEvents"]
    tracks = {}
    for event in events:
        if event["ph"] == "X" and event["pid"] == 2:
            tracks.setdefault(event["tid"], []).append((event["ts"], event["ts"] + event["dur"]))
    return tracks


def assert_no_crossing(tracks):
    assert tracks
    for spans in tracks.values():
        assert all(first[1] <= second[0] for first, second in itertools.pairwise(sorted(spans)))


def test_streams_count_for_each_item(emulated):
    trace = emulated.folder / "trace.json"
    run_emulated(emulated, "--threads", "1", "--streams", "2", "--trace", trace)
    assert len(stream_spans(trace)) == 2
    run_emulated(emulated, "--threads", "4", "--streams", "1", "--force", "--trace", trace)
    assert len(stream_spans(trace)) <= 4
    assert_no_crossing(stream_spans(trace))


def test_spans_of_a_real_gpu_do_not_cross(render, gpu):
    render.job(JOB | {"count": 2000}, "--backend", "cuda", "--streams", 1, "--threads", 8, "--trace", "trace.json")
    assert_no_crossing(stream_spans(render.folder / "trace.json"))
