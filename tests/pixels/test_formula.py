"""Formulas against the job's own evaluator, exactly, and against NumPy."""

import json
import random

import numpy as np
import pytest
from pixel_cases import run_every_way

from conftest import ROOT, snapshot
from reference.expressions import Expression

WIDTH, HEIGHT = 19, 7
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(float)
NEW = {"op": "formula", "size": [WIDTH, HEIGHT]}
GRAY = NEW | {"type": "gray"}
WAYS = {"avx512": ((), ""), "avx2": ((), "avx2"), "portable": ((), "portable"), "literal": (("--no-fuse",), "")}


@pytest.fixture(params=[*WAYS, "cuda", "emulated"])
def draw(request, render):
    """Gives the image of each op, in one of the ways to run it."""
    flags, isa = WAYS.get(request.param, ((), ""))
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    if request.param == "emulated":
        render = request.getfixturevalue("emulated")
    flags += ("--backend", "cpu" if request.param in WAYS else "cuda")
    return lambda *ops, **job: images(render, ops, job, *flags, env={"RENDER_ISA": isa})


def images(render, ops, job=(), *flags, **options):
    ops = [{"id": f"op{n}"} | op for n, op in enumerate(ops)]
    sinks = [{"input": op["id"], "path": f"{n}.npy"} for n, op in enumerate(ops)]
    out = render.job({"version": 2, "ops": ops, "sinks": sinks} | dict(job), *flags, **options)
    return [np.load(out / f"{n}.npy").astype(int) for n in range(len(ops))]


def rounded(values, maxval=255):
    return np.clip(np.floor(values + 0.5), 0, maxval)


def random_term(rng, depth):
    """Never fails, as the job's evaluator would then have no value to compare."""
    if depth <= 0:
        return rng.choice(["x", "y", "x", "y", "u", "level", "width", str(rng.randrange(9)), f"{rng.uniform(0, 9):.3}"])
    a, b, c = (random_term(rng, rng.randrange(depth)) for _ in range(3))
    whole = f"floor(clamp({a}, -999, 999))"
    return rng.choice(
        [
            *(f"({a} {sign} {b})" for sign in ("+", "-", "*", "<", "<=", ">", ">=", "==", "!=", "and", "or")),
            *(f"({a} {sign} (abs({b}) + {rng.choice([1, 0.3])}))" for sign in ("/", "//", "%")),
            *(f"{name}({a})" for name in ("-", "abs", "floor", "ceil", "round", "sin", "cos")),
            *(f"{name}({a}, {b})" for name in ("min", "max", "atan2", "hypot")),
            *(f"({whole} {sign} {rng.choice(['y', '3'])})" for sign in ("&", "|", "<<", ">>")),
            *(f"(abs({a}) + 1) ** {power}" for power in (2, -3, 0.5, 1.7, "(y - 2)", "(y / 2)")),
            *(f"sqrt(abs({a}))", f"log(abs({a}) + 0.1)", f"exp(min({a}, 9))", f"tan({a} % 80)", f"xor({whole}, x)"),
            *(
                f"(not {a})",
                f"({a} if {b} else {c})",
                f"clamp({a}, {b}, {c})",
                f"mix({a}, {b}, {c})",
                f"sin({a} * 1e17)",
            ),
            *(f"[{a}, {b}, {c}][x % 6 - 3]", "[3, 1, 4, 1.5][y % 4]", f"max([{a}, {b}] * 2 - [{c}, 1])"),
            f"sum([{a} * k for k in range(3)])",
        ]
    )


def test_random_formulas_equal_the_jobs_own_evaluator(render, draw):
    """Each formula compares its own double with the evaluator's, which it looks up in a table."""
    rng = random.Random(3)
    terms = [random_term(rng, 4) for _ in range(120)]
    names = {"x": f"i % {WIDTH}", "y": f"i // {WIDTH}", "width": WIDTH, "u": "x / 3 - y"}
    dot = {"op": "rect", "repeat": WIDTH * HEIGHT, "center": [0, 0], "extent": 0, "label": "value"}
    ops = [{"op": "fill", "size": 1}, *(dot | {"let": names | {"value": f"({term})"}} for term in terms)]
    job = {"params": {"level": 2.5}, "ops": ops, "sinks": [{"path": "-", "format": "json"}]}
    shapes = json.loads(render(render.write(job), "--backend", "cpu").stdout, parse_int=float)["shapes"]
    values = np.array([shape["label"] for shape in shapes]).reshape(len(terms), -1)
    formulas = [
        GRAY | {"let": {"u": names["u"]}, "color": f"{term} == {json.dumps(list(table))}[y * width + x]"}
        for term, table in zip(terms, values, strict=True)
    ]
    for term, same in zip(terms, draw(*formulas, params=job["params"]), strict=True):
        assert same.all(), term


NUMPY = {name: getattr(np, name) for name in ("sqrt", "exp", "log", "hypot", "abs")} | {
    "sin": lambda a: np.sin(np.radians(a)),
    "cos": lambda a: np.cos(np.radians(a)),
    "atan2": lambda a, b: np.degrees(np.arctan2(a + 0.0, b + 0.0)),
    "min": np.minimum,
    "clamp": np.clip,
    "mix": lambda a, b, t: a + (b - a) * t,
}
SMOOTH = ["({} + {})", "({} - {})", "({} * {} / 9)", "({} / (2 + abs({})))", "sqrt(abs({}) + 1)", "log(1 + abs({}))"]
SMOOTH += ["9 * sin(20 * {})", "9 * cos(30 * {})", "exp(clamp({}, -3, 2))", "atan2({}, 1 + abs({})) / 9", "min({}, {})"]
SMOOTH += ["hypot({}, {})", "mix({}, {}, 0.3)", "(abs({}) + 1) ** 0.8"]


def smooth_term(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "(x - y)", "1.5"])
    return rng.choice(SMOOTH).format(smooth_term(rng, depth - 1), smooth_term(rng, rng.randrange(depth)))


def test_random_formulas_agree_with_numpy(draw):
    rng = random.Random(4)
    cases = [(f"30000 + 999.7 * {smooth_term(rng, 4)}", rng.choice([1, 1, 2, 3])) for _ in range(60)]
    found = draw(*(GRAY | {"maxval": 65535, "color": text, "samples": n} for text, n in cases))
    for (text, n), image in zip(cases, found, strict=True):
        offsets = (np.arange(n) + 0.5) / n - 0.5
        points = [eval(text, NUMPY | {"x": X + dx, "y": Y + dy}) + 0 * X for dy in offsets for dx in offsets]
        assert np.abs(image - np.clip(np.mean(points, axis=0), 0, 65535)).max() <= 0.5 + 1e-6, text


def test_wide_rows_agree_with_narrow_ones(draw):
    """The CPU takes a narrow image several rows at a time, and a wide one in parts of a row."""
    rng = random.Random(5)
    let = {"u": "x / 3 - y", "level": 2.5}
    colors = [[random_term(rng, 3).replace("width", "9") + " * 99 % 256" for _ in range(3)] for _ in range(40)]
    ops = [NEW | {"let": let, "color": color, "samples": 1 + n % 2} for n, color in enumerate(colors)]
    found = draw(*ops, *(op | {"size": [300, HEIGHT]} for op in ops))
    for color, narrow, wide in zip(colors, found, found[len(ops) :], strict=False):
        assert (wide[:, :WIDTH] == narrow).all(), color


@pytest.mark.parametrize("size", [[530, 70], [100, 131], [3, 3000]])
def test_terms_of_x_alone_hold_on_every_row(draw, size):
    """The CPU saves up to 16 of them for a column of 32 stretches."""
    y, x = np.mgrid[: size[1], : size[0]].astype(float)
    texts = ["x * 3 + 1", "(x + 1) * (x + 2) % (y + 1) + (x + 1)"]
    texts += [" + ".join(f"(x * {k + 2} + y) % 97" for k in range(count)) for count in (16, 17, 40)]
    cases = [(text, n) for text in texts for n in (1, 2)]
    found = draw(*(GRAY | {"size": size, "maxval": 65535, "color": text, "samples": n} for text, n in cases))
    for (text, n), image in zip(cases, found, strict=True):
        offsets = (np.arange(n) + 0.5) / n - 0.5
        points = [eval(text, {"x": x + dx, "y": y + dy}) for dy in offsets for dx in offsets]
        assert (image == rounded(np.mean(points, axis=0), 65535)).all(), (text, n)


# A GPU has its own ways to these. Sines go at and beside each multiple of 15 degrees, where it finds the octant.
ANGLE = "15 * (x - 24) + [0, 1e-13, -1e-13, 1e-4, -1e-4, -2e-4, 0.3][y % 7] + 360 * [0, 999, -2982616, 3e6][y // 7 % 4]"
SPREAD = "(x * 1.3 - 31.2 + y * 0.0137) * [1, 22.5, 1e-130, 1e130][y // 16]"
OWN_WAYS = [f"sin({ANGLE})", f"cos({ANGLE})", f"exp({SPREAD})", f"atan2({SPREAD}, y - 8)", "atan2(x - 24, y - 32)"]
OWN_WAYS += [f"{SPREAD} / {divisor}" for divisor in (3, -0.1, 128000, 2 - 2**-52, 1 + 2**-52, 1e-200)]


def test_a_gpus_own_ways_give_the_same_doubles(render, draw):
    """Each sample holds 16 bits of the result's significand."""
    let = {"size": "abs(value) / 2 ** floor(log(abs(value)) / log(2))"}
    color = ["floor(size * 2 ** 21) % 65536", "floor(size * 2 ** 37) % 65536", "size * 2 ** 53 % 65535"]
    model = NEW | {"size": [49, 64], "maxval": 65535, "color": color}
    ops = [model | {"let": {"value": value} | let} for value in OWN_WAYS]
    plain = images(render, ops, {}, "--no-fuse", "--backend", "cpu", out="plain")
    for value, found, expected in zip(OWN_WAYS, draw(*ops), plain, strict=True):
        assert len(np.unique(expected[..., 2])) > 9, value
        assert (found == expected).all(), value


def test_nothing_fails(draw):
    cases = {
        "100 + 50 / (x - 3)": 100 + np.divide(50, X - 3, out=0 * X, where=X != 3),
        "9 + sqrt(x - 5) + log(0) + 1 / 0 + 5 % index": 9 + np.sqrt(np.maximum(X - 5, 0)),
        "7 + exp(1000 * x) + 1e308 * x * x * 0": np.where(X == 0, 8, 7),
        "1 + [5, 6][x] + [x, y][x / 2]": 1 + np.select([X == 0, X == 1, X == 2], [5, 6, Y]),
        "1 + (x / 2 & 255)": 1 + np.where(X % 2, 0, X / 2),
        "x * 40 - 99.5": X * 40 - 99.5,
    }
    for (text, expected), image in zip(cases.items(), draw(*(GRAY | {"color": text} for text in cases)), strict=True):
        assert (image == rounded(expected)).all(), text


SOURCE = NEW | {"id": "a-b", "maxval": 1000, "alpha": True, "color": ["50 * x", "x * y", 7, "200 * (x % 6)"]}
SAMPLES = np.dstack([50 * X, X * Y, 7 + 0 * X, 200 * (X % 6)])


@pytest.mark.parametrize("width", [WIDTH, 300])
def test_pixel_and_changes_of_layout(draw, width):
    source, *found = draw(
        SOURCE | {"size": [width, HEIGHT]},
        {"op": "formula", "input": "a-b", "color": "1000 - pixel"},
        {"op": "formula", "input": "a-b", "type": "gray", "maxval": 255, "color": "pixel / 4"},
        {"op": "formula", "color": "[pixel[1], pixel[0]]"},
        {"op": "formula", "input": "a-b", "alpha": False, "type": "bit", "color": "pixel[-1] > 500"},
        {"op": "formula", "type": "rgb", "alpha": True, "color": "90 * pixel"},
        {"op": "formula", "type": "gray", "when": "index > 0", "color": "pixel[9]"},
    )
    assert (source[:, :WIDTH] == SAMPLES).all()
    quarter = rounded(source / 4)
    gray = np.dstack([(quarter[..., :3] @ [299, 587, 114] + 500) // 1000, quarter[..., 3]])
    ink = source[..., 3] > 500
    solid = np.dstack([90 * ink] * 3 + [255 + 0 * ink])
    for image, expected in zip(found, [1000 - source, gray, gray[..., ::-1], ink, solid, solid], strict=True):
        assert np.array_equal(image, expected)


def bilinear(image, x, y):
    x, y = np.clip(x, 0, WIDTH - 1), np.clip(y, 0, HEIGHT - 1)
    weights = np.maximum(1 - abs(x[..., None, None] - X), 0) * np.maximum(1 - abs(y[..., None, None] - Y), 0)
    return np.einsum("abyx,yxc->abc", weights, image)


def test_sample_is_bilinear_and_weighs_by_alpha(draw):
    point = "1.25 * x - 2.5, y / 2 + x / 4 - 1"
    deep = {"maxval": 65535}
    _, _, plain, weighed, copy = draw(
        SOURCE,
        {"id": "level", "op": "formula", "type": "gray", "alpha": False, "color": "pixel[1]"},
        GRAY | deep | {"color": f"64 * sample(level, {point})"},
        NEW | deep | {"alpha": True, "color": f"64 * sample(a-b, {point})"},
        {"op": "formula", "input": "a-b", "color": "sample('a-b', x, y) + 0 * pixel"},
        params={"level": 3},
    )
    x, y = 1.25 * X - 2.5, Y / 2 + X / 4 - 1
    unweighed, alpha = bilinear(SAMPLES, x, y), SAMPLES[..., 3:]
    assert (plain == rounded(64 * unweighed[..., 1], 65535)).all()
    colors = np.divide(
        bilinear(SAMPLES * alpha, x, y), unweighed[..., 3:], out=unweighed.copy(), where=unweighed[..., 3:] > 0
    )
    assert np.abs(weighed - 64 * np.dstack([colors[..., :3], unweighed[..., 3]])).max() <= 0.5 + 1e-6
    assert (copy == SAMPLES).all()


def test_colours_by_name(draw):
    picked, mixed, edge = draw(
        NEW | {"color": "[red, '#0000ff', 9][x % 3] if y else gold"},
        NEW | {"maxval": 65535, "color": "mix(black, ink, x / 18)"},
        NEW | {"alpha": True, "samples": 2, "color": "transparent if x < 3 else [200, 100, 0]"},
        params={"ink": "lime"},
    )
    assert picked[:2, :3].tolist() == [[[255, 215, 0]] * 3, [[255, 0, 0], [0, 0, 255], [9, 9, 9]]]
    assert mixed[0, 9].tolist() == [0, 32768, 0]
    assert edge[0, 2:5].tolist() == [[0, 0, 0, 0], [200, 100, 0, 128], [200, 100, 0, 255]]


def test_draws_are_the_items(draw):
    text = "uniform(0, x) + normal(50, y) + choice(x, y, 3) + sum([randrange(9) for k in range(4)])"
    [image] = draw(GRAY | {"color": text}, seed=8)
    expression = Expression(text.replace("normal(50, y)", "uniform(0, 0)"), "op:op0", "color")
    rest = np.vectorize(lambda x, y: expression({"x": x, "y": y}, 8))(X, Y)
    slope = (image - rest - 50)[-1].mean() / (HEIGHT - 1)
    assert np.abs(image - (rest + 50 + slope * Y)).max() < 0.75
    assert slope


def perlin(seed, x, y):
    def slope(column, row):
        h = (seed ^ row.astype(np.int64).astype(np.uint32)) * np.uint32(0x9E3779B1)
        h = ((h ^ h >> 15) + column.astype(np.int64).astype(np.uint32)) * np.uint32(0x85EBCA6B)
        h = (h ^ h >> 13) * np.uint32(0xC2B2AE35)
        h = (h ^ h >> 16) * np.uint32(0x9E3779B1)
        angle = np.radians(np.where(h >> 29 & 1, 67.5, 22.5))
        across, down = np.cos(angle) * np.where(h >> 31, -1, 1), np.sin(angle) * np.where(h >> 30 & 1, -1, 1)
        return np.sqrt(2) * (across * (x - column) + down * (y - row))

    def weight(distance):
        t = 1 - abs(distance)
        return 6 * t**5 - 15 * t**4 + 10 * t**3

    corners = [(np.floor(x) + dx, np.floor(y) + dy) for dx in (0, 1) for dy in (0, 1)]
    return sum(slope(column, row) * weight(x - column) * weight(y - row) for column, row in corners)


def test_perlin(draw):
    op = GRAY | {"size": 200, "maxval": 65535, "color": "32000 + 32000 * perlin(x / 7 - 9, y / 5 - 3)"}
    first, second = draw(op, op, seed=5)
    y, x = np.mgrid[:200, :200]
    seed = np.uint32(Expression("randrange(2 ** 32)", "op:op0", "perlin")({}, 5))
    noise = perlin(seed, x / 7 - 9, y / 5 - 3)
    assert np.abs(first - 32000 - 32000 * noise).max() <= 0.5 + 1e-6
    assert 0.8 < noise.max() <= 1
    assert -1 <= noise.min() < -0.8
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.1


def test_a_launch_gives_its_indices(draw):
    color = ["block_x + 16 * block_y", "thread_x + 16 * thread_y", "warp + 1"]
    [image] = draw(NEW | {"color": color, "launch": {"block": [12, 5], "grid": [1, 2], "partial": True}})
    expected = np.dstack([X // 12 + 16 * (Y // 5), X % 12 + 16 * (Y % 5), (Y % 5 * 12 + X % 12) // 32 + 1])
    assert (image == expected * (X < 12)[..., None]).all()


def test_many_values_at_once(draw):
    """More than a GPU thread can hold for four pixels."""
    let = {"taps": "[x * k % 11 + y for k in range(60)]"}
    [image] = draw(NEW | {"maxval": 9999, "let": let, "color": ["sum(taps)", "max(taps)", "taps[x]"]})
    taps = np.array([X * k % 11 + Y for k in range(60)])
    assert (image == np.dstack([taps.sum(axis=0), taps.max(axis=0), X * X % 11 + Y])).all()


def test_bands_change_nothing(render):
    ops = [{"id": "n", "op": "noise", "size": [900, 700]}, {"op": "formula", "color": "(pixel + sample(n, y, x)) / 2"}]
    job = {"ops": ops, "sinks": [{"path": "a.ppm"}]}
    assert snapshot(render.job(job, "--memory", "8M", out="bands")) == snapshot(render.job(job))


def test_explain_shows_the_let_values(render):
    let = {"u": "x - 0.5", "both": "[u * k, pixel[1]]", "near": "sample(a-b, x + 0.5, y)[3]", "lane": "thread_x"}
    ops = [SOURCE, {"op": "formula", "let": let, "color": "u", "launch": {"block": 2}}]
    job = {"params": {"k": 2}, "ops": ops, "sinks": [{"path": "a.pam"}]}
    lines = render("explain", render.write(job), "3,2").stdout.splitlines()
    assert sorted(lines[-4:]) == ["    both = [5, 6]", "    lane = 1", "    near = 700", "    u = 2.5"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"color": "sum([sin(x + k) for k in range(1400)])"}, "4096 steps"),
        ({"color": "sum([x + k for k in range(10 ** 6)])"}, "4096 steps"),
        ({"let": {"t": "[x + k for k in range(99)]"}, "color": "sum(t) + max(t)"}, "96 values"),
        ({"color": "range(300000)[x]"}, "262,144"),
        ({"color": "thread_x"}, "needs a launch"),
        ({"color": "x + height"}, "both a built-in name"),
        ({"let": {"y": 1}, "color": 1}, "built-in name"),
        ({"color": "randrange(x)"}, "cannot depend on the pixel"),
        ({"color": "len([k for k in range(3) if x])"}, "cannot depend on the pixel"),
        ({"color": "sample(nope, x, y)"}, "no op has the id 'nope'"),
        ({"color": "sample(me, x, y)"}, "cycle"),
        ({"color": "wdth - x"}, "did you mean 'width'"),
        ({"color": "rde"}, "did you mean 'red'"),
        ({"color": [1, 2, 3, 4]}, "alpha: true"),
        ({"color": "range(5)"}, "a list of 5"),
        ({"color": "9 if [x, y] > 3 else 0"}, "pixel[0]"),
        ({"color": 1, "when": "x > 1"}, "'x' is not"),
        ({}, "needs the key 'color'"),
    ],
)
def test_refused_by_its_cause(render, fields, cause):
    job = {"params": {"height": 4}, "ops": [NEW | {"id": "me"} | fields], "sinks": [{"path": "a.png"}]}
    assert cause in render(render.write(job), status=2).stderr


def test_a_params_name_counts_only_where_a_formula_uses_it(render):
    [image] = images(render, [GRAY | {"size": ["width", 2], "color": "x"}], {"params": {"width": 3}})
    assert image.tolist() == [[0, 1, 2]] * 2


def test_the_bayer_job(render):
    render(ROOT / "jobs" / "bayer.yaml", "--out", "out")
    scene, mosaic = ((render.folder / "out" / name).read_bytes() for name in ("scene.ppm", "mosaic.pgm"))
    scene = np.frombuffer(scene[-384 * 672 * 6 :], ">u2").reshape(384, 672, 3)
    mosaic = np.frombuffer(mosaic[-384 * 672 * 2 :], ">u2").reshape(384, 672)
    for row, column in np.ndindex(2, 2):
        assert (mosaic[row::2, column::2] == scene[row::2, column::2, row + column]).all()


@pytest.mark.parametrize(
    ("color", "warns"),
    [
        ("255 / (1 + exp(9 * (100 - x)))", True),
        ("255 / (1 + 10 ** (4 * (x - 100)))", True),
        ("255 / (1 + exp(min(9 * (100 - x), 700)))", False),
        ("0 if x < 90 else 255 / (1 + exp(9 * (100 - x)))", False),
        ("255 / (1 + exp(9 * (150 - pixel)))", False),
        ("pixel / (1 + exp(9 * (100 - x)))", True),
        ("255 * exp(-x * x) + 1 / x + x ** -0.5", False),
    ],
)
def test_an_overflow_that_shows_gets_a_warning(render, color, warns):
    job = {
        "ops": [{"op": "fill", "size": [200, 2], "color": 200}, {"op": "formula", "color": color}],
        "sinks": [{"path": "a.png"}],
    }
    assert ("overflows" in render("check", render.write(job)).stderr) == warns


@pytest.mark.parametrize(
    "form", [{}, {"type": "gray", "maxval": 65535}, {"alpha": True}, {"alpha": True, "maxval": 999}]
)
def test_samples_on_pixels_and_between_them_are_the_same_every_way(render, form):
    discs = {"op": "ellipse", "repeat": 40, "center": ["randrange(300)", "randrange(9)"], "radius": 4, "opacity": 0.7}
    ops = [{"id": "a", "size": [300, 9], "color": "choice(red, teal, gold)", "antialias": True} | discs | form]
    for number, point in enumerate(["x - 2, y + 1", "x + 0.5 * (x > 200), y", "1.1 * x - 9, 1.3 * y - 1"]):
        ops.append({"id": f"f{number}", "op": "formula", "input": "a", "color": f"sample(a, {point})"})
    out = run_every_way(render, {"ops": ops, "sinks": [{"input": op["id"], "path": f"{op['id']}.npy"} for op in ops]})
    assert (np.load(out / "f0.npy")[:-1, 2:] == np.load(out / "a.npy")[1:, :-2]).all()


def test_draws_that_all_items_share_are_rendered_once(render):
    clouds = {"op": "formula", "size": 16, "color": "128 + 100 * perlin(x / 5, y / 5)"}
    ops = [clouds | {"per": []}, {"op": "noise", "per": []}, {"op": "line", "from": [0, "index"], "to": [9, 9]}]
    job = {"version": 2, "count": 3, "ops": ops, "sinks": [{"path": "{index}.png"}]}
    assert json.loads(render("plan", render.write(job), "--format", "json").stdout)["nodes"][0]["once"]
    assert (
        render.job(job).joinpath("2.png").read_bytes()
        == render.job(job, "--only", 2, out="one").joinpath("2.png").read_bytes()
    )
    for keyed in (
        job | {"ops": [clouds, *ops[1:]]},
        {"splits": {"a": 1, "b": 1}, "ops": ops, "sinks": [{"path": "{split}.png"}]},
    ):
        assert not json.loads(render("plan", render.write(keyed), "--format", "json").stdout)["nodes"][0]["once"]


def test_a_point_goes_to_each_of_a_list_of_points(draw):
    (moved,) = draw(GRAY | {"color": "([[0, 0], [10, 20]] + [x, y])[1][0]"})
    assert (moved == 10 + X).all()


@pytest.mark.parametrize("maxval", [255, 1023])
def test_a_tone_curve_is_the_same_from_a_table(render, maxval):
    """A small image has too few pixels for a table."""
    curves = [
        "top * (pixel / top) ** 0.45",
        "top * [sin(pixel[0] / 3), log(pixel[1] * pixel[2]) / 14, exp(-pixel[2] / top)] + x % 2",
    ]
    ops = [{"id": "large", "op": "noise", "size": [160, 120], "maxval": maxval, "amount": maxval}]
    ops.append({"id": "small", "op": "warp", "to": [160, 9]})
    ops += [
        {"id": f"{size}{k}", "op": "formula", "input": size, "color": curves[k]}
        for size in ("large", "small")
        for k in (0, 1)
    ]
    sinks = [{"input": op["id"], "path": f"{op['id']}.npy"} for op in ops]
    out = run_every_way(render, {"params": {"top": maxval}, "ops": ops, "sinks": sinks})
    for k in (0, 1):
        assert (np.load(out / f"large{k}.npy")[:9] == np.load(out / f"small{k}.npy")).all()
    assert abs(np.load(out / "large0.npy") - maxval * (np.load(out / "large.npy") / maxval) ** 0.45).max() <= 0.5 + 1e-6
