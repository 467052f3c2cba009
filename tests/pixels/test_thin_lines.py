"""midpoint and slope lines."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from pixel_cases import check, masks, random_canvas, random_color, random_point, random_source

from reference import lines


def line(start, end, size=(40, 30), **fields):
    return [{"op": "line", "size": size, "type": "bit", "from": start, "to": end} | fields]


def far_ends(rng, size):
    """Ends up to 1e9 away, of a line that passes close to the image."""
    through, reach = random_point(rng, size, margin=0), 10 ** rng.randint(3, 9) - 500
    away = [rng.randint(-reach, reach) for _ in range(2)]
    start, end = (
        [at + sign * by + rng.randint(0, 3) for at, by in zip(through, away, strict=True)] for sign in (1, -1)
    )
    return start, rng.choice([end, end, through])


def test_midpoint_in_every_direction(render):
    check(render, [line([6, 6], [x, y], [13, 13]) for x in range(13) for y in range(13)])


@pytest.mark.parametrize("algorithm", ["midpoint", "slope"])
def test_lines_over_images(render, algorithm):
    rng = Random(1)
    cases = []
    for canvas in (random_canvas(rng, 150) for _ in range(40)):
        cases.append([random_source(render, rng, canvas)])
        for _ in range(8):
            start, end = (random_point(rng, canvas["size"], rng.choice([1, 0.5, 0.1]), 20) for _ in range(2))
            paint = {"color": random_color(rng, canvas), "opacity": rng.choice([1, 1, 0.5, rng.random()])}
            cases[-1].append({"op": "line", "algorithm": algorithm, "from": start, "to": end} | paint)
    check(render, cases)


@pytest.mark.parametrize("algorithm", ["midpoint", "slope"])
def test_far_ends(render, algorithm):
    rng = Random(2)
    ends = [far_ends(rng, [200, 90]) for _ in range(100)]
    ends += [([-1e9, -1e9], [1e9, 1e9]), ([1e9, -1e9], [-1e9, 1e9]), ([-1e9, 3], [1e9, 4]), ([3, 1e9], [4, -1e9])]
    check(render, [line(*both, [200, 90], algorithm=algorithm) for both in ends])


def test_ends_round_with_halves_up(render):
    values = [-1.5, -0.5, 0.49999999999999994, 0.5, 1.5, 2.5, 2.4999]
    check(render, [line([value, 1], [value, 1], [5, 3]) for value in values])


def test_swapping_the_ends_changes_nothing(render):
    rng = Random(3)
    ends = [far_ends(rng, [40, 30]) for _ in range(30)]
    ends += [[random_point(rng, [40, 30]) for _ in range(2)] for _ in range(100)]
    painted = masks(render, [line(*both[::order]) for both in ends for order in (1, -1)])
    assert np.array_equal(painted[::2], painted[1::2])
    assert sum(mask.any() for mask in painted) > 200


def test_slope_never_fuses_multiply_and_add(render):
    def fused(a, x, b):
        return float(Fraction(a) * Fraction(x) + Fraction(b))

    rng, size = Random(4), [64, 64]
    ends = [[random_point(rng, size, margin=0) for _ in range(2)] for _ in range(500)]
    telling = [both for both in ends if list(lines.slope(*both, size)) != list(lines.slope(*both, size, fused))]
    assert len(telling) > 30
    launches = [{}, {"launch": {"block": 32}}]
    check(render, [line(*both, size, algorithm="slope", **launch) for both in telling for launch in launches])


@pytest.mark.parametrize("end", [[9, 2], [2, 9], [2, 2]])
def test_level_and_upright_slope_lines_warn_and_paint_nothing(render, end):
    job = {"ops": line([2, 2], end, algorithm="slope"), "sinks": [{"path": "a.pbm"}]}
    assert "warning" in render(render.write(job), "--backend", "cpu").stderr
    assert not masks(render, [job["ops"]])[0].any()
