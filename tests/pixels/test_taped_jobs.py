"""Shapes that a GPU lays out itself give the CPU's files, manifest and messages."""

import pytest

from conftest import ROOT, snapshot


@pytest.fixture(params=["emulated", "real"])
def on_gpu(request):
    if request.param == "real":
        request.getfixturevalue("gpu")
    return request.getfixturevalue("emulated" if request.param == "emulated" else "render")


def scatter(radius):
    spot = ["uniform(0, 40)", "uniform(0, 30)"]
    shape = {"op": "ellipse", "size": [40, 30], "repeat": 500, "center": spot, "radius": radius, "color": "i % 256"}
    return {"count": 6, "ops": [shape], "sinks": [{"path": "{index}.png"}]}


@pytest.mark.parametrize("name", ["textured-leaves", "dead-leaves"])
def test_ready_made_jobs(render, on_gpu, name):
    for backend, program in (("cpu", render), ("cuda", on_gpu)):
        program(ROOT / "jobs" / f"{name}.yaml", "--only", 1, "--backend", backend, "--out", backend)
    assert snapshot(render.folder / "cuda") == snapshot(render.folder / "cpu")


def test_files_from_either_back_end_are_intact_for_the_other(render, on_gpu):
    flags = (ROOT / "jobs" / "textured-leaves.yaml", "--set", "count=2", "--out", "out", "--json")
    assert '"written": 2' in render(*flags, "--backend", "cpu").stdout
    assert '"written": 0' in on_gpu(*flags, "--backend", "cuda").stdout


@pytest.mark.parametrize("radius", ["1 / abs(i - 400 - 100 * (index != 3))", "uniform(-(index == 3), 9)"])
def test_one_items_fault_has_the_same_message(render, on_gpu, radius):
    path = render.write(scatter(radius))
    errors = [
        [line for line in program(path, *flags, status=None).stderr.splitlines() if "error" in line]
        for program, flags in (
            (render, ("--backend", "cpu", "--out", "a")),
            (on_gpu, ("--backend", "cuda", "--out", "b")),
        )
    ]
    assert errors[0] == errors[1] and "item 3" in errors[0][0]
