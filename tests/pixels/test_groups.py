"""group, one-of, when, transform and avoid, each against the flat job that it stands for."""

import itertools
import json
from collections import Counter
from random import Random

import numpy as np
import pytest
from pixel_cases import assert_match, pictures, random_shape, run_every_way

from reference import draw, read_netpbm
from reference.compositing import mapped, matrix_of

SIZE = [48, 36]
GROUND = {"op": "gradient", "size": SIZE}
DOT = "{op: rect, center: [0, 0], extent: 1}"


def assert_drawn_as(render, pairs):
    """Each job gives the reference's image of its flat twin."""
    cases, flat = zip(*pairs, strict=True)
    assert_match(pictures(render, cases), [draw(ops, render.folder) for ops in flat], cases)


def shapes_of(render, ops, count=1):
    """The labels' shapes, by item."""
    out = render.job(f"version: 2\ncount: {count}\nops: [{ops}]\nsinks: [{{path: a.jsonl}}]")
    return [json.loads(line)["shapes"] for line in (out / "a.jsonl").read_text().splitlines()]


def test_members_paint_in_order_with_the_groups_defaults(render):
    rng = Random(1)
    pairs = []
    for _ in range(20):
        a, b, c = (random_shape(rng, rng.choice(["rect", "polygon", "line"]), SIZE) for _ in range(3))
        style = {"color": "gold", "opacity": 0.5, "antialias": rng.random() < 0.5}
        inner = {"op": "group", "color": "red", "ops": [b, c | {"opacity": 1}]}
        group = {"op": "group", "ops": [a, inner], "launch": {"block": [8, 4]}} | style
        if rng.random() < 0.7:
            del group["launch"]
        flat = [a | style, b | style | {"color": "red"}, c | style | {"color": "red", "opacity": 1}]
        pairs.append(([GROUND, group], [GROUND, *flat]))
    assert_drawn_as(render, pairs)


def test_let_reaches_members_and_i_is_the_nearest_repeats(render):
    (shapes,) = shapes_of(
        render,
        """{op: group, size: 8, repeat: 70, let: {row: i, word: "choice(a, b)"}, ops: [
              {op: rect, center: [i, row], extent: 1, label: "{word}"},
              {op: group, let: {twice: 2 * row},
               ops: [{op: ellipse, repeat: row % 3, center: [i, twice], radius: 1}]}]}""",
    )
    expected = [point for row in range(70) for point in [[row, row]] + [[i, 2 * row] for i in range(row % 3)]]
    assert [shape["center"] for shape in shapes] == expected
    assert {shape.get("label") for shape in shapes} == {"a", "b", None}


def test_no_two_places_in_a_nest_share_a_draw_but_a_groups_own_is_shared(render):
    dot = "{op: rect, center: ['uniform(0, 1)', 0], extent: 1}"
    many = dot.replace("rect", "rect, repeat: 4")
    nest = f"{{op: group, repeat: 3, ops: [{dot}, {dot}, {many}, {{op: group, repeat: 2, ops: [{many}]}}]}}"
    items = shapes_of(render, f"{{op: group, size: 8, repeat: 3, opacity: 'uniform(0, 1)', ops: [{nest}, {nest}]}}", 2)
    draws = [shape["center"][0] for shapes in items for shape in shapes]
    assert len(set(draws)) == len(draws) == 2 * 3 * 2 * 3 * 14
    assert list(Counter(shape["opacity"] for shape in items[0]).values()) == [84] * 3


def test_members_get_the_same_values_a_column_or_a_row_at_a_time(render):
    group = """op: one-of, size: 8, repeat: 150, let: {r: 'uniform(1, 2)'}, color: [i, 0, 0], pick: i % 2,
               ops: [{op: rect, center: [randrange(8), i], extent: r, label: "n{i}"}, {op: ellipse, center: [i, 0],"""
    by_row = shapes_of(render, f"{{when: true, {group} radius: r}}]}}")
    assert len(by_row[0]) == 150 and shapes_of(render, f"{{{group} radius: r}}]}}") == by_row
    # Only the rows that are not picked would fail.
    assert shapes_of(render, f"{{{group} radius: r / (i % 2)}}]}}") == by_row


def test_one_of_picks_by_weight(render):
    members = ", ".join(DOT.replace("rect", f"rect, id: {name}") for name in "abcd")
    (shapes,) = shapes_of(render, f"{{op: one-of, size: 8, repeat: 4000, weights: [1, 0, 3, 0], ops: [{members}]}}")
    picks = Counter(shape["id"] for shape in shapes)
    assert len(shapes) == 4000 and set(picks) == {"a", "c"} and abs(picks["a"] - 1000) < 110
    items = shapes_of(render, f"{{op: one-of, size: 8, ops: [{members}]}}", 400)
    assert all(70 < count < 130 for count in Counter(shape["id"] for (shape,) in items).values())


def test_when_leaves_shapes_out_and_moves_no_other_draw(render):
    dots = "op: rect, size: 8, repeat: 9, center: ['uniform(0, 8)', 0]"
    (every,) = shapes_of(render, f"{{{dots}, extent: 1}}")
    (some,) = shapes_of(render, f"{{{dots}, when: i % 3, extent: (i % 3) / (i % 3)}}")
    assert some == [shape for i, shape in enumerate(every) if i % 3]


def test_when_false_passes_a_patterns_or_filters_input_on(render):
    disc = {"op": "ellipse", "center": [20, 20], "radius": 9}
    steps = [
        {"op": "checker"},
        {"op": "blur", "sigma": 2},
        {"op": "resize", "to": 9},
        {"op": "convert", "type": "gray"},
    ]
    steps.append(steps[1] | {"launch": {"block": [8, 8]}})
    assert_drawn_as(render, [([GROUND, disc, step | {"when": False}], [GROUND, disc]) for step in steps])
    ops = [GROUND, disc, steps[1] | {"when": "index % 2"}, steps[2] | {"when": "index < 2"}]
    job = {"count": 4, "ops": ops, "sinks": [{"path": "{index}.ppm"}, {"path": "{index}.pgm", "field": "instances"}]}
    out = run_every_way(render, job)
    twins = [[GROUND, disc] + [steps[1]] * (index % 2) + [steps[2]] * (index < 2) for index in range(4)]
    assert_match([read_netpbm(out / f"{n}.ppm") for n in range(4)], [draw(ops, render.folder) for ops in twins], twins)
    assert [read_netpbm(out / f"{n}.pgm").size for n in range(4)] == [(9, 9)] * 2 + [tuple(SIZE)] * 2


def random_transform(rng):
    """As a job writes it, and its matrix."""
    kind = rng.randrange(3)
    if kind == 0:
        parts = {"scale": [rng.uniform(0.5, 1.5), rng.uniform(-1.5, -0.5)], "angle": rng.uniform(-180, 180)}
        parts |= {"about": [rng.uniform(15, 30), rng.uniform(10, 25)], "move": [rng.uniform(-5, 5), rng.uniform(-5, 5)]}
        return parts, matrix_of(**parts)
    matrix = np.eye(3) + np.array([[rng.uniform(-1, 1) for _ in range(3)] for _ in range(3)]) * [0.2, 0.2, 3]
    matrix[2] = rng.choice([[0, 0, 1], [rng.uniform(0, 0.004), rng.uniform(0, 0.004), 1]])
    if kind == 1:
        return {"matrix": (matrix if matrix[2, 0] else matrix[:2]).tolist()}, matrix
    corners = [[1, 2], [40, -3], [45, 30], [-2, 33]]
    return {"from": corners, "to": mapped(matrix, corners).tolist()}, matrix


def test_nested_transforms_move_the_corners(render):
    rng = Random(2)
    pairs = []
    for _ in range(40):
        (outer, outer_matrix), (inner, inner_matrix) = random_transform(rng), random_transform(rng)
        shape = random_shape(rng, "polygon", SIZE) | {"antialias": rng.random() < 0.5}
        points = np.floor(mapped(outer_matrix @ inner_matrix, shape["points"]) * 256 + 0.5) / 256
        group = {"op": "group", "transform": outer, "ops": [shape | {"transform": inner}]}
        pairs.append(([GROUND, group], [GROUND, shape | {"points": points.tolist()}]))
    assert_drawn_as(render, pairs)


def test_widths_scale_and_thin_lines_stay_thin_unless_enlarged(render):
    line = {"op": "line", "from": [1, 2], "to": [9, 5]}
    frame = {"op": "rect", "center": [6, 5], "extent": [8, 4], "width": 0.5}
    cases = [
        (line, {"angle": 90, "move": [20, 0]}, {"from": [18, 1], "to": [15, 9]}),
        (line, {"scale": 4}, {"from": [4, 8], "to": [36, 20], "width": 4}),
        (frame, {"scale": 4}, {"center": [24, 20], "extent": [32, 16], "width": 2}),
    ]
    assert_drawn_as(render, [([GROUND, op | {"transform": by}], [GROUND, op | flat]) for op, by, flat in cases])


def box_of(shape):
    center, half = np.array(shape["center"]), np.array(shape["extent"]) / 2
    return center - half, center + half


def shared_area(a, b):
    return np.clip(np.minimum(a[1], b[1]) - np.maximum(a[0], b[0]), 0, None).prod()


@pytest.mark.parametrize(
    "limits", [{"overlap": 0}, {"overlap": 0.3, "outside": 0.25}, {"distance": 14}, {"outside": 0, "distance": 5}]
)
@pytest.mark.parametrize("largest", [12, 150])
def test_avoid_keeps_its_limits_and_no_more(render, limits, largest):
    rects = f"""op: rect, size: [200, 150], repeat: 150, center: ['uniform(0, 200)', 'uniform(0, 150)'],
                extent: ['uniform(2, {largest})', 'uniform(2, {largest})']"""
    image = np.array([-0.5, -0.5]), np.array([199.5, 149.5])

    def fits(shape, earlier):
        box = box_of(shape)
        return 1 - shared_area(box, image) / shared_area(box, box) <= limits.get("outside", 1) + 1e-9 and all(
            np.hypot(*np.subtract(shape["center"], other["center"])) >= limits.get("distance", 0)
            and shared_area(box, box_of(other))
            <= limits.get("overlap", 1) * min(np.prod(shape["extent"]), np.prod(other["extent"])) + 1e-9
            for other in earlier
        )

    (free,) = shapes_of(render, f"{{{rects}}}")
    (once,) = shapes_of(render, f"{{{rects}, avoid: {json.dumps(limits | {'tries': 1})}}}")
    (retried,) = shapes_of(render, f"{{{rects}, avoid: {json.dumps(limits)}}}")
    kept = []
    for shape in free:
        kept += [shape] * bool(fits(shape, kept))
    assert once == kept
    assert len(retried) > len(once) and all(fits(shape, retried[:place]) for place, shape in enumerate(retried))


def test_a_groups_box_holds_its_members_and_a_failed_try_leaves_nothing(render):
    (shapes,) = shapes_of(
        render,
        """{op: group, size: 100, repeat: 60, avoid: {overlap: 0, outside: 0},
            transform: {move: [randrange(100), randrange(100)]},
            ops: [{op: rect, center: [0, 0], extent: 2, avoid: {distance: 1}},
                  {op: rect, center: [10, 10], extent: 2}]}""",
    )
    moves = [[row[2] for row in shape["transform"]["matrix"]] for shape in shapes]
    assert 25 < len(moves) / 2 < 60 and moves[::2] == moves[1::2]
    assert all(abs(np.subtract(a, b)).max() >= 12 for a, b in itertools.combinations(moves[::2], 2))
    assert np.min(moves) >= 1 and np.max(moves) <= 88


def test_skipped_filters_leave_what_the_others_made(render):
    filters = [
        {"op": "blur", "sigma": 1},
        {"op": "warp", "transform": {"angle": 5}},
        {"op": "resize", "to": [40, 30], "filter": "bilinear"},
    ]
    ground = {"op": "gradient", "size": [40, 30], "kind": "radial", "to": ["20 + 0 * index", 0]}
    for chain in ([0, 1, 0], [0, 0, 1], [1, 0, 2], [2, 2, 0]):
        ops = [filters[kind] | {"when": f"index // {2**place} % 2 == 1"} for place, kind in enumerate(chain)]
        job = {"version": 2, "count": 8, "ops": [ground, *ops], "sinks": [{"path": "{index}.ppm"}]}
        out = run_every_way(render, job)
        for index in range(8):
            kept = [filters[kind] for place, kind in enumerate(chain) if index >> place & 1]
            alone = render.job({"version": 2, "ops": [ground, *kept], "sinks": [{"path": "a.ppm"}]}, out="alone")
            assert (out / f"{index}.ppm").read_bytes() == (alone / "a.ppm").read_bytes(), (chain, index)


def test_explain_and_plan_know_groups(render):
    job = render.write("""
        ops:
          - {id: all, op: group, size: 20, repeat: 4, when: i > 1, ops: [{op: rect, center: [4 * i, 0], extent: 3}]}
          - {op: blur, sigma: 1, when: false}
          - {op: paste, source: all, center: [9.5, 19.5]}
        sinks: [{path: a.png}]
    """)
    assert "rect in all (line 3) i = 3: [0, 0, 0] -> [255, 255, 255]" in render("explain", job, "12,0").stdout
    assert "paste #3 (line 5): [0, 0, 0] -> [255, 255, 255]" in render("explain", job, "12,10").stdout
    assert "all" in render("plan", job).stdout


def nested(depth, fields=""):
    return f"{{op: group, {fields}ops: [" * depth + DOT + "]}" * depth


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("{op: group}", "group needs ops"),
        ("{op: group, ops: [{op: blur, sigma: 1}]}", "blur is neither"),
        ("{op: group, ops: [{op: rect, size: 3, center: [0, 0], extent: 1}]}", "put it on the outermost group"),
        ("{op: group, let: {a: 1}, ops: [{op: rect, let: {a: 2}, center: [a, a], extent: 1}]}", "a group around it"),
        (f"{{op: one-of, weights: [1, 2], ops: [{DOT}]}}", "2 weights for 1 ops"),
        (f"{{op: one-of, weights: [0], ops: [{DOT}]}}", "all 0"),
        (nested(17), "limit of 16 deep"),
        (nested(3, "repeat: 1000, "), "over the limit of 10 million"),
        (nested(1, "avoid: {tries: 10001}, "), "from 1 to 10000"),
        (nested(1, "when: sometimes, "), "true or false"),
        (nested(1, "transform: {scale: 0}, "), "cannot be inverted"),
        (nested(1, "transform: {matrix: [[1, 2, 0], [2, 4, 0]]}, "), "cannot be inverted"),
        (nested(1, "transform: {matrix: [1, 0, 0, 1, 0, 0]}, "), "rows of three"),
        (nested(1, "transform: {matrix: [[1, 0, 0], [0, 1, 0], [4, 0, 1]]}, "), "behind the camera"),
        (nested(2, "transform: {scale: 1e9}, "), "pixels away"),
        (nested(1, "transform: {angle: 1, matrix: [[1, 0, 0], [0, 1, 0]]}, "), "one of {scale"),
        (nested(1, "transform: {to: [[0, 0], [1, 0], [1, 1], [0, 1]]}, "), "both from and to"),
        (nested(1, "transform: {from: &a [[0, 0], [1, 0], [1, 1]], to: *a}, "), "four points each"),
        (nested(1, "transform: {from: &a [[0, 0], [1, 0], [2, 0], [0, 1]], to: *a}, "), "on a line"),
        (
            nested(1, "transform: {from: [[0, 0], [1, 0], [1, 1], [0, 1]], to: [[0, 0], [2, 0], [0, 1], [1, 1]]}, "),
            "convex",
        ),
    ],
)
def test_faults(render, op, message):
    stderr = render(render.write(f"ops:\n- {{op: fill, size: 4}}\n- {op}\nsinks: [{{path: a.ppm}}]"), status=2).stderr
    assert message in stderr and "job.yaml:3:" in stderr
