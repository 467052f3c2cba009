"""Labels and instance masks describe the pixels."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from pixel_cases import FORMS, assert_match, job_of, pictures, random_shape, run_every_way

from reference import Picture, draw, read_netpbm

SIZE = [48, 36]
POINT = ["uniform(-5, 53)", "uniform(-5, 41)"]
SHAPES = [
    {"op": "line", "from": POINT, "to": POINT, "width": "choice(1, 1, 2.5)"},
    {"op": "rect", "center": POINT, "extent": ["uniform(1, 20)", "randrange(1, 9)"], "angle": "normal(0, 90)"},
    {"op": "ellipse", "let": {"r": "uniform(1, 9)"}, "center": POINT, "radius": ["r", "r / 3"], "angle": "i * 50"},
    {"op": "ellipse", "center": POINT, "radius": "uniform(1, 9)", "width": 1.5},
    {"op": "polygon", "points": [POINT] * 4},
    {"op": "polygon", "center": POINT, "radius": 7, "sides": "randrange(3, 7)", "angle": "uniform(0, 360)"},
    {"op": "line", "from": POINT, "to": POINT, "algorithm": "slope"},
]
PAINT = {"repeat": "randrange(4)", "color": "choice(red, teal, gold, white)", "opacity": "choice(1, uniform(0, 1), 0)"}


def render_scenes(render, form, shapes):
    """Per item: ops made from its labels alone, its image and its mask."""
    start = {"op": "fill", "size": SIZE} | form
    ops = [start] + [PAINT | shape | {"id": f"shape{number}"} for number, shape in enumerate(shapes)]
    sinks = [{"path": path} for path in ("{index}.pnm", "{index}.json", "all.jsonl")]
    sinks.append({"path": "{index}_mask.pgm", "field": "instances"})
    out = run_every_way(render, {"seed": 3, "count": 12, "ops": ops, "sinks": sinks})
    labels = [json.loads(line) for line in (out / "all.jsonl").read_text().splitlines()]
    assert labels == [json.loads((out / f"{index}.json").read_text()) for index in range(12)]
    assert [each["index"] for each in labels] == list(range(12))
    cases = [
        [start] + [{key: shape[key] for key in shape if key != "id"} for shape in each["shapes"]] for each in labels
    ]
    return cases, *([read_netpbm(out / f"{index}{end}") for index in range(12)] for end in (".pnm", "_mask.pgm"))


def mask_of(picture):
    return Picture.blank(picture.size, "gray", 65535).holding(picture.instances)


@pytest.mark.parametrize("form", [{"type": "bit"}, {"type": "gray", "maxval": 1000}, {}], ids=["bit", "gray", "rgb"])
def test_the_reference_redraws_images_and_masks_from_labels(render, form):
    cases, images, masks = render_scenes(render, form, SHAPES)
    redrawn = [draw(case) for case in cases]
    assert_match(images, redrawn, cases)
    assert_match(masks, list(map(mask_of, redrawn)), cases)


def test_labels_are_ops_that_draw_the_same_image(render):
    text = {"op": "text", "text": 'a"{i}\\', "at": POINT, "scale": "uniform(1, 3)"}
    shapes = [shape | {"antialias": True} for shape in [*SHAPES[:-1], SHAPES[4] | {"width": "uniform(1, 3)"}, text]]
    cases, images, _ = render_scenes(render, {"maxval": 65535}, shapes)
    assert_match(pictures(render, cases), images, cases)


def test_masks_and_labels_pass_through_filters(render):
    rng = Random(1)
    cases = []
    for form in FORMS:
        under, over, last = ([random_shape(rng, kind, SIZE) for kind in ("rect", "polygon", "line")] for _ in range(3))
        cases.append(
            [
                *[{"op": "checker", "size": SIZE} | form, *over, {"op": "blur", "sigma": 2, "id": "over"}],
                *[{"op": "bars", "size": SIZE} | form, *under, {"op": "noise", "seed": 1, "id": "under"}],
                {"op": "blend", "inputs": ["under", "over"], "opacity": 0.5},
                {"op": "convert", "type": "gray"},
                {"op": "resize", "to": [rng.randint(20, 200), rng.randint(20, 300)], "filter": "bilinear"},
                *last,
            ]
        )
    assert_match(pictures(render, cases, field="instances"), [mask_of(draw(case)) for case in cases], cases)
    shapes = json.loads((render.job(job_of(cases[:1], [{"path": ".json"}])) / "0.json").read_text())["shapes"]
    assert [shape["id"] for shape in shapes] == [f"case0_{place}" for place in (6, 7, 8, 1, 2, 3, 13, 14, 15)]


def test_an_antialiased_shape_owns_the_pixels_that_it_half_covers(render):
    rng = Random(2)
    style = {"size": SIZE, "type": "gray", "maxval": 8192, "antialias": True}
    cases = [[random_shape(rng, kind, SIZE) | style] for kind in ("rect", "ellipse", "polygon", "line") * 10]
    halves = [replace(each.holding(each.samples >= 4096), maxval=65535) for each in pictures(render, cases)]
    assert_match(pictures(render, [[op | {"opacity": 0.01}] for (op,) in cases], field="instances"), halves, cases)


def test_a_mask_holds_65535_shapes_and_refuses_more(render):
    dots = {"op": "rect", "size": [256, 256], "center": ["i % 256", "i // 256"], "extent": 1}
    job = {"ops": [dots | {"repeat": 65535}], "sinks": [{"path": "mask.pgm", "field": "instances"}]}
    assert np.array_equal(read_netpbm(render.job(job) / "mask.pgm").samples.ravel(), np.arange(1, 65537) % 65536)
    done = render(render.write(job | {"ops": [dots | {"repeat": 65536}]}), status=None)
    assert done.returncode in (1, 2) and "65535" in done.stderr.replace(",", "")
