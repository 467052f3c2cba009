"""Images large enough to fill the vector loops, slabs and tiles. Each way of running them must give the pixels of
--no-fuse, which runs the plain kernel bodies."""

from random import Random

import pytest
from pixel_cases import job_of, run_every_way

FORMS = [{"type": kind, "maxval": top} for kind in ("gray", "rgb") for top in (255, 1000, 65535)]
FORMS += [form | {"alpha": True} for form in FORMS[::2]]


def agree(render, cases):
    out = run_every_way(render, job_of(cases, [{"path": ".pam"}]))
    assert len(list(out.glob("*.pam"))) == len(cases)


def speckled(rng, form, size):
    if form.get("alpha"):
        return [{"op": "gradient", "size": size, "colors": ["#ff000020", "#00ff80f0"]} | form, {"op": "noise"}]
    return [{"op": "noise", "size": size, "seed": rng.getrandbits(32)} | form]


def test_estimates_give_way_near_a_rounding_border(render):
    rng = Random(1)
    cases = []
    for form in FORMS:
        canvas = {"size": [rng.randint(260, 600), 30]} | form
        noise = {"op": "noise", "kind": "gaussian", "amount": rng.uniform(0, form["maxval"] / 3)}
        center = [rng.choice([0, 100.5, 1e6]), rng.uniform(-50, 50)]
        cases += [[noise | canvas], [{"op": "checker"} | canvas, noise | {"mono": rng.random() < 0.5}]]
        cases += [[{"op": "zone-plate", "center": center, "frequency": rng.uniform(0, 4)} | canvas]]
    agree(render, cases)


def test_gradients_and_boards_that_repeat(render):
    rng = Random(2)
    cases = []
    for form in FORMS * 3:
        canvas = {"size": [rng.randint(260, 600), 14]} | form
        colors = [[rng.randint(0, form["maxval"]) for _ in range(3)] for _ in range(rng.choice([2, 3, 40]))]
        start = [rng.randint(0, 400) / rng.choice([1, 4, 10]), rng.randint(0, 9)]
        end = [start[0] + 30 * rng.randint(-3, 3), start[1] + rng.choice([-30, 30, 60, 900])]
        ramp = rng.choice([{"from": start, "to": end}] * 2 + [{"kind": "radial", "center": start}])
        cases += [[{"op": "gradient", "colors": colors} | ramp | canvas]]
        cases += [[{"op": "checker", "colors": colors, "cell": rng.randint(1, 9)} | canvas]]
    agree(render, cases)


def test_warp(render):
    rng = Random(5)
    turns = [{"angle": angle, "scale": rng.uniform(0.4, 3), "about": [200, 30]} for angle in (0, 3, -20, 90, 175)]
    agree(
        render,
        [[*speckled(rng, form, [400, 60]), {"op": "warp", "transform": turn}] for form in FORMS for turn in turns],
    )


def test_blur(render):
    rng = Random(3)
    blurs = [([1100, 5], 0.4), ([1030, 9], 2.2), ([70, 140], 0.7), ([40, 90], 5)]
    agree(
        render,
        [[*speckled(rng, form, size), {"op": "blur", "sigma": sigma}] for form in FORMS for size, sigma in blurs],
    )


@pytest.mark.parametrize("name", ["nearest", "box", "bilinear"])
def test_resize(render, name):
    rng = Random(4)
    sizes = [([2000, 8], [rng.randint(50, 2500), rng.randint(1, 20)]) for _ in range(3)]
    sizes += [
        ([1600, 12], [400, 3]),
        ([700, 2], [3, 150]),
        ([2, 700], [150, 3]),
        ([2, 500], [600, 1]),
        ([200, 130], [2, 1]),
    ]
    resize = {"op": "resize", "filter": name}
    agree(render, [[*speckled(rng, form, size), resize | {"to": to}] for form in FORMS for size, to in sizes])
