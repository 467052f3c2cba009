"""Jobs give the files that the release which first ran them gave: the ready-made jobs, and seeded random ones."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pin_kit import PINS, folder_sums, read_jobs, write_inputs

from conftest import RENDER

JOBS = read_jobs()
SUMS = json.loads((PINS / "sums.json").read_text())
RANDOM = [name for name in JOBS if name.startswith(("random-", "scene-"))]
GROUPS = {"gallery": [name for name in JOBS if name not in RANDOM]} | {f"part{k}": RANDOM[k::10] for k in range(10)}
if "RENDER_SANITIZED" in os.environ:  # some are enough to find a fault of memory, and all would take minutes
    GROUPS = {name: GROUPS[name] for name in ("part0", "part1", "part2")}


def assert_pinned(render, names, backend):
    def sums(name):
        out = render.folder / name
        render(render.write(JOBS[name], f"{name}.yaml"), "--out", out, "--backend", backend, "--threads", 3)
        found = folder_sums(out)
        shutil.rmtree(out)
        return found

    write_inputs(RENDER, render.folder)
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
        found = dict(zip(names, pool.map(sums, names), strict=True))
    changed = [f"{name}: {kind}" for name in names for kind, _ in found[name].items() ^ SUMS[name].items()]
    assert not changed, f"{sorted(set(changed))} differ; the jobs are in tests/pins/jobs.jsonl.gz"


@pytest.mark.parametrize("group", GROUPS)
def test_cpu(render, group):
    assert_pinned(render, GROUPS[group], "cpu")


@pytest.mark.parametrize("group", GROUPS)
def test_gpu(render, gpu, group):
    assert_pinned(render, GROUPS[group], "cuda")


def names_in(node):
    if isinstance(node, dict):
        return {name for key, value in node.items() for name in {key} | names_in(value)}
    return {name for value in node for name in names_in(value)} if isinstance(node, list) else {str(node)}


def allowed_names(schema):
    if isinstance(schema, list):
        return {name for part in schema for name in allowed_names(part)}
    if not isinstance(schema, dict):
        return set()
    return {*schema.get("properties", ()), *map(str, schema.get("enum", ()))} | allowed_names(list(schema.values()))


@pytest.mark.parametrize("version", [1, 2])
def test_every_op_key_and_choice_is_pinned(render, version):
    jobs = [job for name in RANDOM if (job := json.loads(JOBS[name])).get("version", 1) == version]
    # Other spellings, zlib's levels, and what changes no file's bytes.
    spared = {"centre", "colour", "colours", *map(str, range(1, 10)), "out", "format"}
    assert allowed_names(json.loads(render("schema").stdout)) - names_in(jobs) - spared == set()


def test_the_demo_is_still_the_pinned_one(render):
    render(PINS.parent.parent / "jobs" / "demo.yaml", "--out", "out")
    assert folder_sums(render.folder / "out")["SHA256SUMS"] == SUMS["demo"]["SHA256SUMS"]
