"""Random scene jobs give the same files however they are run, and after any edit a rerun equals a clean run.

The jobs are the pinned ones. RENDER_TEST_SEEDS=N takes N new ones instead, which are held to their own plain run.
"""

import json
import os
import shutil
from random import Random

import pytest
from pin_kit import PINS, folder_sums, read_jobs, write_inputs
from scene_jobs import scene_job

from conftest import RENDER, manifest

SUMS = json.loads((PINS / "sums.json").read_text())
JOBS = {name: json.loads(text) for name, text in read_jobs().items() if name.startswith("scene-")}
if "RENDER_TEST_SEEDS" in os.environ:
    JOBS = {f"new-{seed}": scene_job(1000 + seed) for seed in range(int(os.environ["RENDER_TEST_SEEDS"]))}
PART_COUNT = 8
# Some are enough to find a fault of memory, and all would take minutes.
PARTS = range(1 if "RENDER_SANITIZED" in os.environ else PART_COUNT)
SETUPS = {
    "one thread": (["--threads", 1], {}),
    "unfused": (["--no-fuse", "--threads", 2], {}),
    "in bands": (["--memory", "64K", "--threads", 3], {}),
    "many threads": (["--memory", "4M", "--threads", 7, "--streams", 2], {}),
    "portable": ([], {"RENDER_ISA": "portable"}),
    "avx2": ([], {"RENDER_ISA": "avx2"}),
}


@pytest.fixture(params=PARTS)
def jobs(request, render):
    write_inputs(RENDER, render.folder)
    return list(JOBS.items())[request.param :: PART_COUNT]


def run(render, *flags, out="out", **options):
    return render("job.yaml", "--out", out, "--backend", "cpu", *flags, **options)


def take_sums(render, out="out"):
    sums = folder_sums(render.folder / out)
    shutil.rmtree(render.folder / out)
    return sums


def test_every_way_to_run(render, jobs):
    for name, job in jobs:
        render.write(job)
        run(render)
        last = manifest(render.folder / "out")[0]["items"] - 1
        plain = take_sums(render)
        assert plain == SUMS.get(name, plain), name
        for setup, (flags, env) in SETUPS.items():
            run(render, *flags, env=env)
            assert take_sums(render) == plain, (name, setup)
        for shard in (2, 0, 1):
            run(render, "--shard", f"{shard}/3")
        render("merge", "out")
        assert take_sums(render) == plain, (name, "shards")
        run(render, "--only", last)
        run(render)
        assert take_sums(render) == plain, (name, "the last item first")


def places(node):
    """Each (container, key) in a job."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from places(value)


def edited(rng, job, others):
    """Changes or drops one value, or takes what another job has under the same key. The result may be faulty."""
    job = json.loads(json.dumps(job))
    container, key = rng.choice(list(places(job)))
    value = container[key]
    if rng.random() < 0.25:
        del container[key]
    elif isinstance(value, bool):
        container[key] = not value
    elif isinstance(value, int | float):
        container[key] = value + 1 if isinstance(value, int) else value / 2
    else:
        container[key] = rng.choice(others.get(key, [value]))
    return job


def edit_inputs(rng, folder):
    if rng.random() < 0.5:
        (folder / "words.txt").write_text("".join(f"{rng.choice(['a', 'bc', 'c a'])}\n" for _ in range(4)))
    else:
        first, second = (folder / name for name in rng.sample(["rgb8.ppm", "rgba8.png", "photo.jpg", "gray16.png"], 2))
        first.write_bytes(second.read_bytes())


def test_a_rerun_after_any_edit(render, jobs):
    others = {}
    for container, key in places([job for _, job in jobs]):
        others.setdefault(key, []).append(container[key])
    edit_count = 0
    for name, job in jobs:
        rng = Random(name)
        write_inputs(RENDER, render.folder)
        render.write(job)
        run(render)
        for _ in range(6):
            candidate = edited(rng, job, others) if rng.random() < 0.8 else job
            if candidate is job:
                edit_inputs(rng, render.folder / "inputs")
            render.write(candidate)
            clean = run(render, out="clean", status=None)
            assert clean.returncode in (0, 1, 2), clean.stderr
            if clean.returncode == 0:
                job, edit_count = candidate, edit_count + 1
                run(render, "--prune")
                assert folder_sums(render.folder / "out") == take_sums(render, "clean"), (name, json.dumps(job))
            shutil.rmtree(render.folder / "clean", ignore_errors=True)
        shutil.rmtree(render.folder / "out")
    assert edit_count > 2 * len(jobs)
