"""The CPU's vector painters against the kernel bodies, which --no-fuse runs, on scenes that reach their rarer paths."""

import random

import pytest
from pixel_cases import run_every_way

CANVASES = [
    {},
    {"type": "gray"},
    {"type": "bit"},
    {"maxval": 65535},
    {"type": "gray", "maxval": 1000},
    {"alpha": True},
    {"type": "gray", "maxval": 65535, "alpha": True},
]
POINT = ["uniform(-9, 85)", "uniform(-9, 49)"]
GRID_POINT = ["randrange(150) / 2", "randrange(80) / 2"]
PLACED = {"center": POINT, "angle": "uniform(0, 360)"}
SHAPES = {
    "discs": {"op": "ellipse", "center": GRID_POINT, "radius": "randrange(24) / 2"},
    "ovals": {"op": "ellipse", "radius": ["uniform(0, 30)", "uniform(0, 9)"]} | PLACED,
    "rings": {"op": "ellipse", "center": POINT, "radius": "uniform(0, 20)", "width": "uniform(0, 5)"},
    "outlines": {"op": "ellipse", "radius": ["uniform(0, 40)", "uniform(0, 20)"], "width": "uniform(0, 9)"} | PLACED,
    "upright": {"op": "rect", "center": GRID_POINT, "extent": ["randrange(40)", "randrange(20)"]},
    "regular": {"op": "polygon", "radius": "uniform(0, 14)", "sides": "randrange(3, 40)"} | PLACED,
    "tangles": {"op": "polygon", "points": [POINT, GRID_POINT, POINT, GRID_POINT]},
    "frames": {"op": "rect", "extent": ["uniform(0, 30)", 9], "width": "uniform(0, 4)"} | PLACED,
}


def scene(shape, repeat):
    job = {"version": 2, "ops": [], "sinks": []}
    for number, canvas in enumerate(CANVASES):
        top = 1 if canvas.get("type") == "bit" else canvas.get("maxval", 255)
        style = {"color": [f"randrange({top + 1})"] * 3, "opacity": "choice(1, 1, 1, 1, 1, 0.5, uniform(0, 1))"}
        style |= {"id": f"shapes{number}", "size": [75, 41], "repeat": repeat, "antialias": "randrange(2)"}
        job["ops"].append(shape | style | canvas)
        job["sinks"].append({"input": f"shapes{number}", "path": f"{number}.pam"})
    job["sinks"].append({"input": "shapes0", "path": "mask.pgm", "field": "instances"})
    return job


@pytest.mark.parametrize("name", SHAPES)
def test_a_few_shapes(render, name):
    run_every_way(render, scene(SHAPES[name], 12))


@pytest.mark.parametrize("name", ["discs", "ovals", "upright", "regular"])
def test_hidden_shapes_change_nothing(render, name):
    job = scene(SHAPES[name], 350)
    run_every_way(render, job | {"ops": job["ops"][:1], "sinks": [job["sinks"][0], job["sinks"][-1]]})


@pytest.mark.parametrize("antialias", [False, True])
def test_hundreds_of_crossings_in_a_pixel(render, antialias):
    style = {"op": "polygon", "size": [20, 8], "maxval": 65535, "antialias": antialias}
    ring = style | {"id": "ring", "center": [9, 7], "radius": 6, "sides": 1500, "width": 3}
    tangle = style | {"id": "tangle", "points": [["uniform(-2, 22)", "uniform(-2, 10)"]] * 300}
    sinks = [{"input": name, "path": f"{name}.ppm"} for name in ("ring", "tangle")]
    run_every_way(render, {"version": 2, "ops": [ring, tangle], "sinks": sinks})


@pytest.mark.parametrize("rule", ["nonzero", "evenodd"])
def test_scribbles_of_every_density(render, rule):
    """They run off both sides, some corners lie on pixels' borders, and a few are very far away."""
    rng = random.Random(rule)
    job = {"version": 2, "ops": [], "sinks": []}
    for count in (30, 120, 400, 1500):
        x, points = 0, []
        for corner in range(count):
            x = (x + rng.uniform(-2, 5) + 4) % 48 - 4
            y = rng.choice([rng.uniform(-3, 9)] * 20 + [(-1) ** corner * 20000])
            points.append(f"{rng.choice([x, x, round(x) + 0.5]):.3f} {y:.3f}")
        style = {"size": [40, 6], "type": "gray", "maxval": 65535, "antialias": True, "rule": rule}
        job["ops"].append({"id": f"of{count}", "op": "path", "d": "M" + "L".join(points)} | style)
        job["sinks"].append({"input": f"of{count}", "path": f"{count}.pgm"})
    run_every_way(render, job)
