"""paste, and pictures as paint."""

import json
from random import Random

import numpy as np
import pytest
from alpha_cases import images, load, premultiplied, random_image, save, seen_error
from PIL import Image
from pixel_cases import job_of, run_every_way

from reference import read_netpbm
from reference.compositing import mapped, matrix_of, over, placed

SIZE = [40, 30]
GROUND = {"op": "fill", "size": SIZE, "color": "teal"}
TEAL = np.ones((SIZE[1], SIZE[0], 4)) * [0, 128 / 255, 128 / 255, 1]


def as_pillow(image):
    return Image.fromarray(np.round(image * 255).astype(np.uint8))


def smooth_image(size):
    x, y = np.meshgrid(*(np.linspace(0, 1, side) for side in size))
    return np.round(255 * np.stack([x, y, 0.5 + 0.5 * np.sin(5 * x + 3 * y), 1 - 0.8 * x * y], axis=-1)) / 255


@pytest.mark.parametrize("form", [{}, {"gray": True}, {"maxval": 65535}, {"alpha": False}])
def test_pixels_that_line_up_are_copied_exactly(render, form):
    image = random_image(1, [12, 8], **form)
    canvas = {"size": SIZE, "alpha": True, "maxval": form.get("maxval", 255)}
    paste = {"op": "paste", "image": save(render, "in.pam", image, **form)} | canvas
    middle, corner, turned, mirrored = images(
        render, [[paste], [paste | {"center": [1.5, 0.5]}], [paste | {"angle": 90}], [paste | {"scale": [-1, 1]}]]
    )
    assert seen_error(middle[11:19, 14:26], image) == 0 and middle[..., 3].sum() == pytest.approx(image[..., 3].sum())
    assert seen_error(corner[:5, :8], image[3:, 4:]) == 0
    assert seen_error(turned[9:21, 16:24], np.rot90(image, -1)) == 0
    assert seen_error(mirrored[11:19, 14:26], image[:, ::-1]) == 0


def test_pasting_agrees_with_pillow(render):
    image = smooth_image([20, 16])
    paste = {"op": "paste", "image": save(render, "in.pam", image)}
    plain, half, twice, turned = images(
        render, [[GROUND, paste | more] for more in ({}, {"scale": 0.5}, {"scale": 1.5}, {"angle": 25})]
    )
    picture = as_pillow(image)
    wide = Image.new("RGBA", SIZE)
    wide.paste(picture, (10, 7))
    # Pillow multiplies by alpha in 8 bits before it resamples, which costs it a few levels.
    for actual, layer, corner, part, levels in [
        (plain, picture, (10, 7), np.s_[:], 1),
        (half, picture.resize((10, 8), Image.BILINEAR), (15, 11), np.s_[12:18, 16:24], 3),
        (twice, picture.resize((30, 24), Image.BILINEAR), (5, 3), np.s_[:], 3),
        (turned, wide.rotate(-25, Image.BILINEAR), (0, 0), np.s_[10:20, 15:25], 3),
    ]:
        expected = as_pillow(TEAL)
        expected.alpha_composite(layer, corner)
        assert abs(actual * 255 - np.asarray(expected))[part].max() <= levels + 0.01


def test_random_placements_follow_the_rule(render):
    rng = Random(3)
    cases, expected = [], []
    for number in range(14):
        form = {"alpha": number % 2 == 0, "maxval": rng.choice([255, 255, 4095]), "gray": number % 5 == 0}
        size = [rng.randint(20, 70), rng.randint(20, 70)]
        image = random_image(number, size, **form)
        fields = {
            "center": [rng.uniform(10, 30), rng.uniform(10, 20)],
            "scale": [rng.uniform(0.2, 1.5), rng.uniform(0.2, 1.5)],
            "angle": rng.choice([0, rng.uniform(-180, 180)]),
        }
        outer = np.array([[1, 0.1, 0], [0, 1, 1], [0.004, 0.002, 1]]) if number % 3 == 2 else np.eye(3)
        middle = (np.array(size) - 1) / 2
        matrix = outer @ matrix_of(fields["scale"], fields["angle"], middle, fields["center"] - middle)
        paste = {"op": "paste", "image": save(render, f"{number}.pam", image, **form), "opacity": 0.9}
        cases.append([GROUND, paste | fields | {"transform": {"matrix": outer.tolist()}}])
        expected.append((placed(image, matrix, SIZE)[0], np.linalg.inv(matrix), middle))
    pixels = np.stack(np.meshgrid(np.arange(SIZE[0]), np.arange(SIZE[1])), axis=-1)
    corners = np.array([[-0.6, -0.6], [0.6, -0.6], [0.6, 0.6], [-0.6, 0.6]])
    for actual, (layer, inverse, middle) in zip(images(render, cases), expected, strict=True):
        spots = mapped(inverse, pixels[:, :, None] + corners) - middle
        inside = (abs(spots) < middle + 0.5).all(axis=(2, 3))
        outside = ((spots > middle + 0.5).all(axis=2) | (spots < -middle - 0.5).all(axis=2)).any(axis=2)
        assert inside.any() and seen_error(actual[inside], over(layer, TEAL, 0.9)[inside]) <= 3 / 255
        assert (actual[outside] == TEAL[outside]).all()


@pytest.mark.parametrize(("side", "scale"), [(100, 0.37), (200, 0.11), (600, 0.025), (900, 0.016), (3000, 0.005)])
def test_shrinking_does_not_alias(render, side, scale):
    stripes = {"id": "fine", "op": "checker", "size": side, "type": "gray", "cell": [1, side]}
    paste = {"op": "paste", "size": 7, "source": "fine", "scale": scale}
    for image in images(render, [[stripes, paste], [stripes, paste | {"angle": 30}]]):
        assert abs(image[..., 0] - 0.5).max() < 0.06


def test_edges_get_no_dark_fringe(render):
    disc = {"id": "disc", "op": "ellipse", "size": 30, "alpha": True, "center": [15, 15], "radius": 17}
    paste = {"op": "paste", "source": "disc", "scale": 0.7, "angle": 20}
    (image,) = images(render, [[disc, GROUND | {"color": "white"}, paste]])
    assert (image == 1).all()


def test_fit(render):
    paste = {"op": "paste", "image": save(render, "in.pam", np.ones((10, 40, 4))), "size": SIZE, "extent": [20, 20]}
    contained, covering, whole = images(
        render, [[paste], [paste | {"fit": "cover"}], [paste | {"extent": SIZE, "fit": "cover"}]]
    )
    assert contained[..., 0].sum(axis=0)[10:30] == pytest.approx(5, abs=0.01) and not contained[:, :10, 0].any()
    assert covering[5:25, 10:30].all() and covering[..., 0].sum() == 400
    assert whole.all()


def test_tiles_follow_offset_and_transform(render):
    image = random_image(4, [7, 5], alpha=False)
    name = save(render, "in.pam", image, alpha=False)
    disc = {"op": "ellipse", "size": SIZE, "center": [20, 15], "radius": 13, "antialias": True}
    everywhere = {"op": "rect", "size": SIZE, "center": [0, 0], "extent": 1000, "image": name}
    turn = {"scale": 0.8, "angle": 15, "move": [3, 1]}
    member = {key: value for key, value in disc.items() if key != "size"}
    coverage, painted, by_source, by_group, turned, scaled = images(
        render,
        [
            [disc],
            [disc | {"image": name, "offset": [2.3, -8.6]}],
            [{"id": "tile", "op": "image", "path": name}, disc | {"source": "tile", "offset": [2, -9]}],
            [{"op": "group", "size": SIZE, "image": name, "offset": [2, 1], "ops": [member]}],
            [everywhere | {"transform": turn}],
            [everywhere | {"transform": {"scale": 0.6}}],
        ],
    )
    tiles = np.roll(np.tile(image, (6, 6, 1)), (1, 2), axis=(0, 1))[: SIZE[1], : SIZE[0]]
    assert abs(painted - tiles * coverage).max() <= 1.01 / 255
    assert (by_source == painted).all() and (by_group == painted).all()
    assert seen_error(turned, placed(image, matrix_of(**turn), SIZE, tiles=True)[0]) <= 3 / 255
    assert seen_error(scaled, placed(image, matrix_of(0.6), SIZE, tiles=True)[0]) <= 3 / 255


@pytest.mark.parametrize("maxval", [255, 65535])
@pytest.mark.parametrize("gray", [False, True])
@pytest.mark.parametrize("alpha", [False, True])
def test_enlarged_and_turned_pictures_of_every_layout(render, maxval, gray, alpha):
    form = {"maxval": maxval, "gray": gray, "alpha": alpha}
    canvas = {"size": SIZE, "maxval": maxval, "alpha": True}
    cases, expected = [], []
    for size, turn in [([1, 2], {"scale": 3}), ([4, 1], {"angle": 200}), ([23, 9], {"scale": 1.3, "angle": -70})]:
        image = random_image(6, size, **form)
        name = save(render, f"{size[0]}.pam", image, **form)
        tiles = {"op": "rect", "center": [0, 0], "extent": 1000, "image": name, "transform": turn}
        cases += [[canvas | tiles], [canvas | {"op": "paste", "image": name} | turn]]
        expected.append(placed(image, matrix_of(**turn), SIZE, tiles=True)[0])
    for actual, wanted in zip(images(render, cases)[::2], expected, strict=True):
        assert seen_error(actual, wanted) <= 3 / 255


@pytest.mark.parametrize("form", [{}, {"alpha": False}, {"gray": True}, {"gray": True, "alpha": False}])
def test_a_tiled_floor_averages_out_towards_its_horizon(render, form):
    """A pixel's reach grows from under one pixel of the picture to hundreds, past what vectors take."""
    image = random_image(5, [4, 4], **form)
    floor = {"op": "rect", "size": [150, 30], "alpha": True, "center": [50000, 0], "extent": [100004, 100000]}
    floor["image"] = save(render, "in.pam", image, **form)
    matrices = [[[2, 0, 0], [0.2, 2, 15], [1 / 70, 0, 1]], [[0.7, 0, 0], [0.1, 0.3, 9], [0.005, 0, 1]]]
    mean = premultiplied(image).mean(axis=(0, 1))
    for actual in images(render, [[floor | {"transform": {"matrix": matrix}}] for matrix in matrices]):
        # A tent lets up to a twentieth of a finer pattern through.
        assert abs(premultiplied(actual[:, 125:135]) - mean).max() <= 0.5 / 20
        assert abs(premultiplied(actual[:, :10]) - mean).max() > 20 / 255
        assert not actual[:, 141:].any()


@pytest.mark.parametrize("gray", [False, True])
def test_cut_outs_that_are_mostly_clear_or_solid(render, gray):
    """Vectors skip the sums in such parts, which the portable way does not. The parts reach the picture's edges."""
    random = Random(11)
    image = random_image(7, [48, 32], gray=gray)
    image[..., 3] = np.kron(np.random.default_rng(8).choice([0, 1, 1, 0.6], (4, 4)), np.ones((8, 12)))
    paste = {"op": "paste", "size": SIZE, "alpha": True, "image": save(render, "in.pam", image, gray=gray)}
    cases = []
    for _ in range(30):
        turn = {"scale": [random.uniform(0.15, 1.2), random.uniform(0.15, 1)], "angle": random.uniform(0, 360)}
        cases.append([paste | turn | {"center": [random.uniform(0, 40), random.uniform(0, 30)]}])
    sinks = [{"path": ".pam"}, {"path": ".pgm", "field": "instances"}]
    out = run_every_way(render, job_of(cases, sinks) | {"version": 2})
    for number in range(len(cases)):
        alpha, mask = load(out / f"{number}.pam")[..., 3], read_netpbm(out / f"{number}.pgm").samples[..., 0]
        assert mask[alpha > 0.51].all() and not mask[alpha < 0.49].any()


@pytest.mark.parametrize(
    ("change", "shows_ground"),
    [
        ({}, False),
        ({"extent": SIZE, "fit": "cover"}, False),
        ({"center": [20.5, 14.5]}, True),
        ({"center": [19.5, 14.25]}, True),
        ({"angle": 5}, True),
        ({"opacity": 0.5}, True),
        ({"transform": {"scale": 0.9}}, True),
    ],
)
def test_a_background_hides_the_ground_only_if_it_covers_the_image(render, change, shows_ground):
    paste = {"op": "paste", "image": save(render, "in.pam", smooth_image(SIZE), alpha=False)} | change
    on_teal, on_red = images(render, [[GROUND, paste], [GROUND | {"color": "red"}, paste]])
    assert (on_teal != on_red).any() == shows_ground


def test_a_background_in_a_moved_group_shows_the_ground(render):
    paste = {"op": "paste", "image": save(render, "in.pam", smooth_image(SIZE), alpha=False)}
    (moved,) = images(render, [[GROUND, {"op": "group", "transform": {"scale": 0.5}, "ops": [paste]}]])
    assert (moved[-1, -1] == TEAL[0, 0]).all()


def test_many_painted_shapes_hide_each_other_in_order(render):
    colors = np.array([[1, 0, 0, 1], [0, 0.2, 1, 1], [1, 1, 0, 1]])
    for number, color in enumerate(colors):
        save(render, f"{number}.pam", np.ones((3, 5, 4)) * color, alpha=False)
    leaves = {"op": "ellipse", "repeat": 40, "center": ["7 * i % 40", "11 * i % 30"], "radius": "3 + i % 5"}
    leaves |= {"let": {"n": "i % 3"}, "transform": {"angle": "5 * (i % 2)"}, "antialias": "i == 20"}
    tiled, plain = images(
        render, [[GROUND, leaves | paint] for paint in ({"image": "{n}.pam"}, {"color": "[red, '#03f', yellow][n]"})]
    )
    assert (tiled == plain).all()


def test_masks_follow_the_pictures_alpha_and_leave_out_its_own_shapes(render):
    job = """
        version: 2
        ops:
          - {op: ellipse, size: 10, alpha: true, center: [4.5, 4.5], radius: 4}
          - {id: sprite, op: rect, center: [0, 0], extent: 1, opacity: 0.4}
          - {id: all, op: paste, size: [30, 10], source: sprite, repeat: 2, center: [4.5 + 20 * i, 4.5]}
        sinks: [{path: a.pgm, field: instances}, {path: a.ppm}, {path: a.json}]
    """
    out = run_every_way(render, job)
    mask, image = (read_netpbm(out / name).samples[..., 0] for name in ("a.pgm", "a.ppm"))
    assert image[0, 0] == 102 and (mask == (image == 255) * np.where(np.arange(30) < 15, 1, 2)).all()
    assert [shape["source"] for shape in json.loads((out / "a.json").read_text())["shapes"]] == ["sprite"] * 2


def test_a_changed_picture_redraws_only_the_items_that_read_it(render):
    job = 'count: 4\nops: [{op: paste, size: 8, let: {n: index % 2}, image: "{n}.pam"}]\nsinks: [{path: "{index}.ppm"}]'
    for seed, name in enumerate(["0.pam", "1.pam", "1.pam"]):
        save(render, name, random_image(seed, [8, 8]))
        if seed:
            report = json.loads(render(render.write(job), "--out", "out", "--json").stdout)
            assert report["written"] == [4, 2][seed - 1]


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("op: paste", "paste needs a picture"),
        ("op: paste, image: none.png", "none.png"),
        ("op: paste, source: nothing", "no op has the id 'nothing'"),
        ("id: me, op: paste, source: me", "cycle"),
        ("op: paste, source: a, scale: 2, extent: 4", "keep one of them"),
        ("op: paste, source: a, fit: cover", "fit needs an extent"),
        ("op: paste, source: a, offset: [1, 1]", "neither color nor offset"),
        ("op: rect, center: [0, 0], extent: 1, source: a, color: red", "each set the paint"),
        ("op: rect, center: [0, 0], extent: 1, offset: [1, 1]", "use transform"),
    ],
)
def test_faults(render, op, message):
    job = render.write(f"ops:\n- {{id: a, op: fill, size: 4}}\n- {{{op}}}\nsinks: [{{path: a.ppm}}]")
    stderr = render(job, status=2).stderr
    assert message in stderr and "job.yaml:3:" in stderr
