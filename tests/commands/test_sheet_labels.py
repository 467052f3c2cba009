"""`sheet --labels`, and how the sheet tells masks from images."""

import numpy as np
import pytest
from PIL import Image

# At 160 x 80 a thumbnail with labels is twice as large, and starts at (8, 8).
OPS = [
    {"op": "fill", "size": [160, 80], "color": "black"},
    {"op": "rect", "center": ["49.5 + 10 * index", 39.5], "extent": [40, 20], "color": "black", "label": "box"},
]
IMAGE = {"path": "{index}.png"}


def sheet_of(render, sinks, *flags, **job):
    out = render.job({"version": 2, "classes": ["box"], "count": 2, "ops": OPS, "sinks": sinks} | job)
    done = render("sheet", out, *flags)
    assert "warning" not in done.stderr
    return np.array(Image.open(out / "sheet.png").convert("RGB"), int)


@pytest.mark.parametrize(
    ("sink", "archived"),
    [
        ({"path": "{index}.json", "labels": "objects"}, False),
        ({"path": "{index}.json.gz", "labels": "objects"}, True),
        ({"path": "{index}.txt", "labels": "yolo"}, True),
        ({"path": "[x] {index}.txt", "labels": "yolo"}, False),
        ({"path": "all.jsonl.gz", "labels": "objects"}, True),
        ({"path": "all.json", "labels": "coco"}, False),
        ({"path": "{index}.mask.png", "field": "objects"}, False),
        ({"path": "{index}.mask.png", "field": "classes"}, True),
    ],
)
def test_each_form_is_drawn_where_the_object_is(render, sink, archived):
    sheet = sheet_of(render, [IMAGE, sink], "--labels", **({"archive": {"path": "a.tar"}} if archived else {}))
    assert sheet.shape[1] == 8 + 2 * 328
    for index in range(2):
        drawn = sheet[8:168, 8 + 328 * index : 328 + 328 * index].any(axis=2)
        assert list(np.flatnonzero(drawn[80])) == [60 + 20 * index, 139 + 20 * index]
        assert list(np.flatnonzero(drawn[:, 120])) == [60, 99]
        assert drawn[50:60, 63 + 20 * index : 80 + 20 * index].any() == ("labels" in sink), "the label's name"
        assert drawn[101, 141 + 20 * index] == (sink.get("labels") == "objects"), "a keypoint"


def test_a_dark_deep_image_is_no_mask_and_a_mask_of_high_numbers_is_one(render):
    dark = {"op": "rect", "size": 160, "type": "gray", "maxval": 65535, "color": 9}
    ops = [dark | {"repeat": 2000, "center": [80, 80], "extent": 100}]
    sheet = sheet_of(render, [{"path": "a.png"}, {"path": "b.png", "field": "instances"}], ops=ops, count=1)
    assert sheet[88, 88].max() == 0
    assert sheet[88, 256].min() >= 80


def test_a_set_without_objects_is_refused(render):
    out = render.job({"count": 2, "ops": OPS, "sinks": [IMAGE, {"path": "{index}.json"}]})
    assert "has no labels of objects" in render("sheet", out, "--labels", status=2).stderr
