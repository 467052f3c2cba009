"""--timings, and what the events of --trace say of items and launches."""

import json

import pytest

SHAPES = [[32, 8], [16, 16], [1, 20]]
JOB = {
    "matrix": {"shape": SHAPES},
    "ops": [
        {"id": "sky", "op": "gradient", "size": [100, 40], "launch": {"block": "shape"}},
        {"id": "dot", "op": "ellipse", "center": [9, 9], "radius": 5},
        {"id": "bar", "op": "rect", "center": [9, 9], "extent": 5},
        {"id": "half", "op": "resize", "to": [50, 20]},
    ],
    "sinks": [{"path": "{index}.png"}],
}
GRIDS = [[4, 5], [7, 3], [100, 2]]


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


def test_there_is_a_row_for_each_op_and_launch_shape(render, backend):
    rows = json.loads(render(render.write(JOB), "--out", "out", "--backend", backend, "--timings", "--json").stdout)[
        "timings"
    ]
    assert [(row["op"], row.get("block"), row.get("grid"), row["pixels"]) for row in rows] == [
        *(("sky", block, grid, 4000) for block, grid in zip(SHAPES, GRIDS, strict=True)),
        ("dot + bar", None, None, 12000),
        ("half", None, None, 3000),
        ("encode {index}.png", None, None, 3000),
    ]
    for row in rows:
        assert row["backend"] == backend
        assert row["pixels_per_second"] == pytest.approx(row["pixels"] / row["seconds"], rel=0.01)
        assert ("occupancy" in row) == (backend == "cuda" and not row["op"].startswith("encode"))
        assert 0 < row.get("occupancy", 1) <= 1


def test_the_table_is_printed_and_changes_no_file(render, backend):
    plain = render.job(JOB, out="plain")
    header, *lines = render(render.write(JOB), "--out", "out", "--backend", backend, "--timings").stdout.splitlines()
    assert header.split()[:7] == ["op", "on", "block", "grid", "pixels", "ms", "Mpixels/s"]
    assert " ".join(lines[1].split()[:9]) == f"sky {backend} 16 x 16 7 x 3 4000"
    assert (plain / "SHA256SUMS").read_bytes() == (render.folder / "out/SHA256SUMS").read_bytes()


def test_ops_that_paint_straight_into_the_encoder_have_their_own_row(render):
    job = {"ops": [{"id": "noise", "op": "noise", "size": 64}], "sinks": [{"path": "a.png"}]}
    rows = json.loads(render(render.write(job), "--out", "out", "--backend", "cpu", "--timings", "--json").stdout)[
        "timings"
    ]
    assert [(row["op"], row["seconds"] > 0) for row in rows] == [("noise", True), ("encode a.png", True)]


def test_an_intact_set_has_no_timings(render):
    render.job(JOB)
    done = render(render.write(JOB), "--out", "out", "--timings")
    assert not done.stdout and "add --force" in done.stderr


def test_the_table_keeps_out_of_an_image_on_standard_output(render):
    job = {"ops": [{"op": "fill", "size": 1}], "sinks": [{"path": "-", "format": "ppm", "ascii": True}]}
    done = render(render.write(job), "--timings")
    assert done.stdout.split() == ["P3", "1", "1", "255", "0", "0", "0"] and "Mpixels/s" in done.stderr


def test_trace_events_name_the_item_and_the_launch(render, backend):
    render.job(JOB, "--backend", backend, "--trace", "trace.json")
    events = json.loads((render.folder / "trace.json").read_text())["traceEvents"]
    launches = sorted((event["args"] for event in events if event["name"] == "sky"), key=lambda args: args["item"])
    assert launches == [{"item": item, "block": SHAPES[item], "grid": GRIDS[item]} for item in range(3)]
    spans = [event["args"] for event in events if event["name"] == "half"]
    ranges = [(args.get("item", args.get("first_item")), args.get("item", args.get("last_item"))) for args in spans]
    assert sorted(item for first, last in ranges for item in range(first, last + 1)) == [0, 1, 2]
