"""--memory holds or the run says what it needs, and work that could grow with a square does not."""

import json
import os
import re
import resource

import pytest

from conftest import snapshot

SHRINK = [{"op": "noise", "size": [1500, 1400]}, {"op": "blur", "sigma": 0.7}, {"op": "resize", "to": [90, 300]}]


def needed_mb(done):
    found = re.findall(r"warning: this job needs about ([\d.]+) (MB|GB) of memory", done.stderr)
    assert len(found) <= 1
    return float(found[0][0]) * (1000 if found[0][1] == "GB" else 1) if found else None


def plan(render, job, *flags):
    return json.loads(render("plan", render.write(job), "--format", "json", "--backend", "cpu", *flags).stdout)


@pytest.mark.parametrize(
    ("ops", "path", "cause", "least_mb"),
    [
        ([{"op": "checker", "size": 3000}, {"op": "resize", "to": 1}], "a.png", "thinnest band", 27),
        ([{"op": "rect", "size": 9, "repeat": 100000, "center": [1, 1], "extent": 2}], "a.json", "shapes", 10),
        ([{"op": "checker", "size": 2000}], "a.y4m", "frame of video", 24),
    ],
)
def test_a_run_says_what_it_needs(render, ops, path, cause, least_mb):
    job = {"ops": ops, "sinks": [{"path": path}]}
    done = render(render.write(job), "--memory", "2M", "--backend", "cpu")
    assert (
        cause in done.stderr and least_mb <= needed_mb(done) < plan(render, job, "--memory", "2M")["peak_memory"] / 1e6
    )
    assert needed_mb(render("job.yaml", "--force", "--backend", "cpu")) is None


@pytest.mark.parametrize(("kind", "chroma"), [("rgb", "420"), ("rgb", "mono"), ("gray", "444")])
def test_plan_knows_the_size_of_a_video(render, kind, chroma):
    job = {
        "count": 3,
        "ops": [{"op": "noise", "size": 200, "type": kind}],
        "sinks": [{"path": "a.y4m", "chroma": chroma}],
    }
    assert plan(render, job)["estimated_bytes"] == pytest.approx((render.job(job) / "a.y4m").stat().st_size, rel=0.01)


def test_it_says_so_of_a_late_item_too(render):
    ops = [{"op": "checker", "size": "side"}, {"op": "resize", "to": 1}]
    job = {"matrix": {"side": [9, 3000]}, "count": 20, "ops": ops, "sinks": [{"path": "{index}.png"}]}
    assert needed_mb(render(render.write(job), "--memory", "2M", "--only", "0-20", "--backend", "cpu")) >= 27


def test_a_need_past_the_machine_is_named_before_it_fails(render):
    if "RENDER_SANITIZED" in os.environ:
        pytest.skip("a sanitizer needs all of the address space")
    job = {"ops": [{"op": "noise", "size": 1048576}, {"op": "blur", "sigma": 250}], "sinks": [{"path": "a.png"}]}
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))}
    done = render(render.write(job), "--backend", "cpu", status=1, **limited)
    assert 18_000 < needed_mb(done) < 25_000 and "lower --memory" not in done.stderr
    assert 18e9 < plan(render, job)["peak_memory"] < 25e9


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_shrunk_image_keeps_to_a_small_memory_with_the_same_bytes(render, request, version, backend):
    if backend == "cuda":
        request.getfixturevalue("gpu")
    sinks = [{"path": "a.png"}, {"path": "a.ppm.gz"}, {"path": "a.pam"}]
    job = {"version": version, "ops": SHRINK, "sinks": sinks}
    roomy = snapshot(render.job(job, "--backend", "cpu"))
    done = render("job.yaml", "--out", "tight", "--memory", "2M", "--threads", 2, "--backend", backend)
    assert needed_mb(done) is None and snapshot(render.folder / "tight") == roomy
    assert plan(render, job, "--memory", "2M", "--threads", 2)["peak_memory"] < 15e6


@pytest.mark.parametrize("threads", [1, 16])
def test_bands_are_thicker_than_their_halos(render, threads):
    job = {"ops": [{"op": "checker", "size": [3840, 1000]}, {"op": "blur", "sigma": 40}], "sinks": [{"path": "a.ppm"}]}
    render.job(job, "--threads", threads, "--backend", "cpu", "--trace", "trace.json")
    assert (render.folder / "trace.json").read_text().count('"render a band"') <= 2


@pytest.mark.parametrize(("field", "op_count"), [("instances", 61), ("objects", 61), ("classes", 121)])
def test_masks_along_a_chain_share_their_ops(render, field, op_count):
    ops = [{"op": "fill", "size": 8}] + [
        {"id": f"n{k}", "op": "rect", "center": [k % 8, 3], "extent": 1, "label": "ab"[k % 2]} for k in range(60)
    ]
    sinks = [{"input": f"n{k}", "path": f"{k}.pgm", "field": field} for k in range(60)]
    job = {"classes": ["a", "b"], "ops": ops}
    assert sum(len(node.get("ops", ())) for node in plan(render, job | {"sinks": sinks})["nodes"]) == op_count
    together = snapshot(render.job(job | {"sinks": sinks[::-1]}))
    assert together["20.pgm"] == snapshot(render.job(job | {"sinks": sinks[20:21]}, out="alone"))["20.pgm"]


def test_plan_knows_how_well_a_picture_compresses(render):
    for op in ("fill", "noise"):
        job = {"count": 4, "ops": [{"op": op, "size": 300}], "sinks": [{"path": "{index}.png"}]}
        written = json.loads(render(render.write(job), "--out", op, "--json").stdout)["bytes"]
        forecast = plan(render, job)
        assert written / 1.5 < forecast["estimated_bytes"] < written * 1.5 and forecast["seconds"] > 0
