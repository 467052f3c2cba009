"""Random cases, and running many of them as one job. A case is a list of ops; its image is the last one's."""

import functools
import shutil
import subprocess

import numpy as np
import pytest

from conftest import RENDER, snapshot
from reference import Picture, draw, read_netpbm, write_netpbm

MAXVALS = [1, 2, 3, 7, 15, 100, 254, 255, 256, 1000, 1023, 4095, 32768, 65534, 65535]
FORMS = [{"type": "bit"}] + [
    {"type": kind, "maxval": top} for kind in ("gray", "rgb") for top in (1, 100, 255, 256, 65535)
]
NAMES = ["black", "white", "red", "teal", "gold", "Navy", "gray", "#7f7f7f", "#f80", "#0a64c8"]


@functools.cache
def ways_to_run():
    """Flags and environments that must all give the same bytes."""
    cpu = ["--backend", "cpu"]
    ways = [(cpu, {}), ([*cpu, "--no-fuse"], {}), ([*cpu, "--memory", "64K"], {})]
    ways += [(cpu, {"RENDER_ISA": isa}) for isa in ("portable", "avx2")]
    if "GPU 0:" in subprocess.run([RENDER, "--version"], capture_output=True, text=True, check=True).stdout:
        ways += [(["--backend", "cuda", *flags], {}) for flags in ([], ["--no-fuse", "--memory", "64K"])]
    return ways


def run_every_way(render, job):
    """The output folder, once every way of running the job has given the same files."""
    first = None
    for number, (flags, env) in enumerate(ways_to_run()):
        out = render.job(job, "--force", *flags, env=env, out=f"out{number}")
        files = snapshot(out)
        first = first or files
        differing = sorted(path for path in first | files if files.get(path) != first.get(path))
        assert not differing, f"with {flags} {env}"
    return render.folder / "out0"


def job_of(cases, sinks):
    """One job with every case; each has the sinks given, their paths prefixed with its number."""
    job = {"ops": [], "sinks": []}
    for number, case in enumerate(cases):
        for place, op in enumerate(case):
            op = op | {"id": f"case{number}_{op.get('id', place)}"}
            if "input" in op:
                op["input"] = f"case{number}_{op['input']}"
            if "inputs" in op:
                op["inputs"] = [f"case{number}_{name}" for name in op["inputs"]]
            job["ops"].append(op)
        job["sinks"] += [sink | {"input": op["id"], "path": f"{number}{sink['path']}"} for sink in sinks]
    return job


def pictures(render, cases, **sink):
    out = run_every_way(render, job_of(cases, [{"path": ".pnm"} | sink]))
    return [read_netpbm(out / f"{number}.pnm") for number in range(len(cases))]


def masks(render, cases):
    """For cases that draw on a blank image, the pixels painted."""
    return [picture.samples[..., 0] > 0 for picture in pictures(render, cases)]


def difference(actual, expected):
    """How an image departs from the expected one, or None."""
    forms = [(picture.type, picture.maxval, picture.size) for picture in (actual, expected)]
    if forms[0] != forms[1]:
        return f"is {forms[0]}, not {forms[1]}"
    wrong = np.argwhere((abs(actual.samples - expected.samples) > expected.slack).any(axis=2))
    if len(wrong) == 0:
        return None
    y, x = wrong[0]
    return f"{len(wrong)} wrong; {x},{y} is {actual.samples[y, x]}, not {expected.samples[y, x]}"


def assert_match(actual, expected, notes):
    found = [(difference(*both), note) for *both, note in zip(actual, expected, notes, strict=True)]
    faults = [f"{fault}: {note}" for fault, note in found if fault]
    assert not faults, f"{len(faults)} of {len(found)} cases differ\n" + "\n".join(faults[:6])


def check(render, cases):
    """Every case gives the reference's image."""
    assert_match(pictures(render, cases), [draw(case, render.folder) for case in cases], cases)


def random_canvas(rng, longest=24):
    """The fields that start an image."""
    canvas = {
        "size": [rng.randint(1, longest), rng.randint(1, longest)],
        "type": rng.choice(["bit"] + ["gray", "rgb"] * 2),
    }
    return canvas if canvas["type"] == "bit" else canvas | {"maxval": rng.choice([255] * 5 + MAXVALS)}


def random_color(rng, canvas):
    top = Picture.blank(**canvas).maxval
    return rng.choice([rng.choice(NAMES), rng.randint(0, top), [rng.randint(0, top) for _ in range(3)]])


def random_point(rng, size, step=1, margin=4):
    return [rng.randint(int(-margin / step), int((side + margin) / step)) * step for side in size]


def random_picture(rng, canvas):
    blank = Picture.blank(**canvas)
    generator = np.random.default_rng(rng.getrandbits(32))
    return blank.holding(generator.integers(0, blank.maxval + 1, blank.samples.shape))


def source(render, rng, picture):
    """An op that reads the picture from a file."""
    name = f"in{rng.getrandbits(48):x}.pnm"
    (render.folder / name).write_bytes(write_netpbm(picture))
    return {"op": "image", "path": name}


def random_source(render, rng, canvas):
    return source(render, rng, random_picture(rng, canvas))


def random_shape(rng, kind, size):
    """A filled shape or a thick line. Coarse steps put many pixel centres on its edges."""
    step = rng.choice([1, 1 / 2, 1 / 4, 1 / 256])

    def point():
        return random_point(rng, size, step)

    def length(longest=None):
        return rng.randint(1, int((longest or max(size) + 1) / step)) * step

    placed = {"center": point(), "angle": rng.choice([0, 0, 90, 180, -90, 30, 45, rng.uniform(-400, 400)])}
    return {
        "line": {"op": "line", "from": point(), "to": point(), "width": rng.choice([0.5, 1 + length(6)])},
        "rect": {"op": "rect", "extent": [length(), length()]} | placed,
        "ellipse": {"op": "ellipse", "radius": rng.choice([length(), [length(), length()]])} | placed,
        "regular": {"op": "polygon", "radius": length(), "sides": rng.randint(3, 9)} | placed,
        "polygon": {"op": "polygon", "points": [point() for _ in range(rng.randint(3, 7))]},
    }[kind]


def tool(*command, data=None):
    """An outside program's standard output; the test skips where it is not installed."""
    if shutil.which(command[0]) is None:
        pytest.skip(f"no {command[0]}")
    done = subprocess.run(list(map(str, command)), input=data, capture_output=True, check=False)
    assert done.returncode == 0, (command, done.stdout[:400], done.stderr)
    return done.stdout
