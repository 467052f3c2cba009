"""After any edits to a job and its inputs, and any partial runs among them, a rerun equals a clean run."""

import os
from random import Random

import pytest
from fault_kit import LISTS, clean_set, run, run_shards

from conftest import manifest, snapshot

DISC = {"op": "ellipse", "center": [4, 4], "radius": 3, "label": "disc"}

# A job is one pick from each row. An edit changes one pick.
CHOICES = {
    "version": [1, 2],
    "seed": [0, 1],
    "count": [2, 3],
    "kinds": [["a", "b"], ["b", "a"], ["a", "b", "c"]],
    "level": [10, 20, "index * 9", "randrange(200)"],
    "spare": [{}, {"spare": 1}, {"spare": "007"}, {"other": 1}, {"spare": "image_size('in1.pam')"}],
    "ground": [
        {"op": "image", "path": "in{slot}.pam", "background": "white"},
        {"op": "image", "path": "in{slot}.pam", "background": "level"},
        {"op": "image", "path": "in0.pam", "background": "white"},
        {"op": "noise", "size": 8},
        {"op": "paste", "size": 8, "repeat": 2, "let": {"file": "choice(files('in*.pam'))"}, "image": "{file}"},
        {"op": "fill", "size": 8, "maxval": 1000, "color": "level"},
    ],
    "slot": ["index % 3", "randrange(3)", 1],
    "shape": [
        {},
        {"color": "tomato"},
        {"repeat": 2},
        {"label": "{kind}"},
        {"radius": "uniform(1, 4)"},
        {"opacity": 0.5},
        {"image": "in{slot}.pam"},
    ],
    "per": [{}, {"per": ["kind"]}, {"per": []}],
    "classes": [["a", "b", "c", "disc"], ["disc", "c", "b", "a"]],
    "name": ["left", "port"],
    "second": ["twin", "same", "ground"],
    "last": [[], [{"op": "blur", "sigma": 1}], [{"op": "resize", "to": 5}]],
    "image": [
        {"path": "{index}.png"},
        {"path": "{index}.png", "compression": 1},
        {"path": "{index}.ppm", "ascii": True},
        {"path": "{index}.ppm"},
    ],
    "extra": [
        [],
        [{"path": "{index}.mask.pgm", "field": "instances"}],
        [{"path": "{index}.json"}],
        [{"path": "{index}.base.npy", "input": "ground"}],
    ],
    "gathered": [
        [],
        [{"path": "all.jsonl"}],
        [{"path": "all.jsonl.gz"}],
        [{"path": "all.jsonl", "input": "twin"}],
        [{"path": "all.jsonl", "labels": "objects"}],
        [{"path": "{kind}.jsonl"}, {"path": "{kind}.y4m"}],
        [{"path": "{kind}.y4m", "fps": 30}],
        [{"path": "{kind}.json", "labels": "coco", "images": "{index}.png"}],
    ],
    "archive": [
        {},
        {},
        {"archive": {"path": "{shard}.tar", "items": 2}},
        {"archive": {"path": "{kind}{shard}.tar", "items": 2}},
    ],
}


def job_of(pick):
    shape = DISC | pick["shape"] | {"input": "ground"}
    second = pick["name"] if pick["second"] == "same" else pick["second"]
    return (
        {
            "version": pick["version"],
            "seed": pick["seed"],
            "count": pick["count"],
            "classes": pick["classes"],
            "matrix": {"kind": pick["kinds"]},
            "params": {"level": pick["level"], "slot": pick["slot"]} | pick["spare"],
            "ops": [
                pick["ground"] | {"id": "ground"},
                shape | {"id": pick["name"]},
                shape | {"id": "twin"},
                {"op": "blend", "inputs": [pick["name"], second]},
                *pick["last"],
                *[{"op": "convert", "maxval": 1023} for sink in pick["gathered"] if "y4m" in sink["path"]],
            ],
            "sinks": [pick["image"], *pick["extra"], *pick["gathered"]],
        }
        | pick["archive"]
        | pick["per"]
    )


def edit_input(rng, path):
    """Keeps the time, as `cp -p` does, and mostly the size."""
    maxval = rng.choice([255, 255, 65535])
    pixel = bytes([rng.choice([7, 200])]) * (4 if maxval == 255 else 8)
    path.write_bytes(b"P7\nWIDTH 8\nHEIGHT 8\nDEPTH 4\nMAXVAL %d\nTUPLTYPE RGB_ALPHA\nENDHDR\n" % maxval + pixel * 64)
    os.utime(path, (1000, 1000))


def harm_output(rng, out):
    path = out / rng.choice(sorted(snapshot(out)))
    if rng.random() < 0.5:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:-1] + b"\1")


def listed_files(out):
    files = snapshot(out)
    return {path: files[path] for path in LISTS | {entry["path"] for entry in manifest(out)[1]}}


@pytest.mark.parametrize("seed", range(int(os.environ.get("RENDER_TEST_SEEDS", "8"))))
def test_a_rerun_equals_a_clean_run(render, seed):
    rng = Random(seed)
    out = render.folder / "out"
    pick = {key: rng.choice(values) for key, values in CHOICES.items()}
    for slot in range(3):
        edit_input(rng, render.folder / f"in{slot}.pam")
    for step in range(20):
        if rng.random() < 0.3:
            edit_input(rng, render.folder / f"in{rng.randrange(3)}.pam")
        else:
            key = rng.choice(list(CHOICES))
            pick[key] = rng.choice([value for value in CHOICES[key] if value != pick[key]])
        render.write(job_of(pick))
        if step and rng.random() < 0.15:
            harm_output(rng, out)
        only = ["--only", rng.randrange(4)] if rng.random() < 0.25 else []
        if rng.random() < 0.25:
            run_shards(render, rng.choice([2, 3]), *only)
            render("merge", out, status=None if only else 0)
        else:
            run(render, *only)
        if not only:
            assert listed_files(out) == clean_set(render), (step, pick)
            assert run(render)["written"] == 0, (step, pick)
