"""COCO files and gathered objects, as pycocotools reads them."""

import gzip
import json

import numpy as np
import pytest

JOB = """
version: 2
splits: {train: 7, val: 3}
classes: [disc, 'a "bar"', unused]
ops:
  - {op: fill, size: [150, 90]}
  - op: one-of
    repeat: randrange(9)
    let: {spot: ["uniform(-10, 160)", "uniform(-10, 100)"]}
    antialias: true
    ops:
      - {op: ellipse, center: spot, radius: "uniform(0.1, 30)", width: "uniform(1, 20)", label: disc}
      - {op: rect, center: spot, extent: ["uniform(1, 40)", 400], angle: "choice(0, 0, 30, 90)", label: 'a "bar"'}
      - {op: line, from: spot, to: [75, 45], width: 9}
  - {op: rect, when: index == 2, center: [0, 0], extent: 999, label: disc}
  - {op: resize, to: [100, 70]}
sinks:
  - {path: "{split}/{index}.png"}
  - {path: "{index}.npy", field: objects}
  - {path: "{split}.json", labels: coco, images: "{index}.png", min_visible: 0.3}
  - {path: all.json.gz, labels: coco}
  - {path: objects.jsonl, labels: objects}
"""


@pytest.mark.parametrize("split", ["train", "val"])
def test_pycocotools_decodes_our_masks_and_scores_them_perfect(render, split):
    coco = pytest.importorskip("pycocotools.coco")
    cocoeval = pytest.importorskip("pycocotools.cocoeval")
    masks = pytest.importorskip("pycocotools.mask")
    out = render.job(JOB)
    truth = coco.COCO(out / f"{split}.json")
    assert [(each["id"], each["name"]) for each in truth.dataset["categories"]] == [
        (1, "disc"),
        (2, 'a "bar"'),
        (3, "unused"),
    ]
    records = [json.loads(line) for line in (out / "objects.jsonl").read_text().splitlines()]
    assert len(truth.imgs) == {"train": 7, "val": 3}[split]
    for image in truth.imgs.values():
        assert (out / split / image["file_name"]).exists()
        mask = np.load(out / f"{image['id'] - 1}.npy")
        kept = [each for each in records[image["id"] - 1]["objects"] if each["area"] and each["visible"] >= 0.3]
        for annotation, each in zip(truth.imgToAnns[image["id"]], kept, strict=True):
            pixels = np.asfortranarray(mask == each["id"], np.uint8)
            assert np.array_equal(truth.annToMask(annotation), pixels)
            assert annotation["segmentation"]["counts"] == masks.encode(pixels)["counts"].decode()
            assert annotation["bbox"] == each["bbox"] == list(masks.toBbox(annotation["segmentation"]))
            assert annotation["area"] == pixels.sum()
            assert truth.cats[annotation["category_id"]]["name"] == each["label"]
    assert len(truth.anns) == len(truth.dataset["annotations"]) >= 3
    for kind in ("bbox", "segm"):
        found = truth.loadRes([each | {"score": 1} for each in truth.dataset["annotations"]])
        scoring = cocoeval.COCOeval(truth, found, kind)
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
        assert scoring.stats[0] == pytest.approx(1)


def test_images_are_named_by_an_earlier_sink(render):
    whole = json.loads(gzip.decompress((render.job(JOB) / "all.json.gz").read_bytes()))
    assert [image["file_name"] for image in whole["images"]] == [
        f"{'train' if i < 7 else 'val'}/{i}.png" for i in range(10)
    ]
    alone = {"classes": ["a"], "ops": [{"op": "rect", "size": 4, "center": [1, 1], "extent": 2, "label": "a"}]}
    job = render.write(alone | {"sinks": [{"path": "a.json", "labels": "coco"}]})
    assert "needs the images' file names" in render(job, status=2).stderr
