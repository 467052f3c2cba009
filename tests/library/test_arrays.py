"""Arrays hold the very pixels of the files, on both back ends."""

import json
import re

import numpy as np
import pytest
from library_kit import EMULATED, from_gpu, pin_kit, renderset
from PIL import Image

from conftest import RENDER

pytestmark = pytest.mark.filterwarnings("ignore::renderset.RenderWarning")


@pytest.fixture(params=["cpu", "cuda"])
def draw(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")

    def arrays(job, indices):
        batch = job.batch(indices, request.param)
        names = [name for name in batch if name.startswith(("image", "mask"))]
        return [batch[name] if request.param == "cpu" else from_gpu(batch[name]) for name in names]

    return arrays


def read_pam(path):
    header, samples = path.read_bytes().split(b"ENDHDR\n", 1)
    fields = dict(line.split() for line in header.decode().splitlines()[1:])
    shape = [int(fields[key]) for key in ("HEIGHT", "WIDTH", "DEPTH")]
    pixels = np.frombuffer(samples, ">u2" if int(fields["MAXVAL"]) > 255 else "u1").reshape(shape)
    pixels = pixels[..., 0] if shape[2] == 1 else pixels
    return pixels, fields["TUPLTYPE"] == "BLACKANDWHITE"


@pytest.mark.parametrize("family", ["random-", "scene-"])
def test_random_jobs(render, draw, monkeypatch, family):
    monkeypatch.chdir(render.folder)
    pin_kit.write_inputs(RENDER, render.folder)
    texts = [text for name, text in pin_kit.read_jobs().items() if name.startswith(family)]
    for number, text in enumerate(texts[: 20 if EMULATED else 100]):
        job = json.loads(text)
        job.pop("archive", None)
        kept = [sink for sink in job["sinks"] if not re.search(r"\.(jsonl?|txt|csv)(\.gz)?$", sink["path"])]
        job["sinks"] = [
            {key: sink[key] for key in ("input", "field", "idle") if key in sink} | {"path": f"{{index}}-{k}.pam"}
            for k, sink in enumerate(kept)
        ]
        loaded = renderset.load(job, memory=[None, 2**16, 2**22][number % 3], threads=1 + number % 4)
        # Items that are three apart, within one value of the matrix, agree in size unless a param is drawn.
        indices = [len(loaded) - 1] * 2 if '+ a"' in text else range(len(loaded))[::-3][:4]
        loaded.write(f"out{number}", only=indices, backend="cpu")
        for k, array in enumerate(draw(loaded, indices)):
            for index, image in zip(indices, array, strict=True):
                expected, inverted = read_pam(render.folder / f"out{number}" / f"{index}-{k}.pam")
                assert image.dtype.itemsize == expected.dtype.itemsize
                assert np.array_equal(image, 1 - expected if inverted else expected), (number, index, k)


def test_the_example_of_every_op(render, draw):
    Image.radial_gradient("L").resize((64, 48)).convert("RGB").save(render.folder / "photo.png")
    checked = []
    for op in json.loads(render("ops", "--format", "json").stdout):
        ops_only = op["example"].partition("sinks:")[0]
        out = render.job(ops_only + "sinks: [{path: a.pam}]\n", "--backend", "cpu", out=op["op"])
        expected, inverted = read_pam(out / "a.pam")
        (array,) = draw(renderset.load(render.write(ops_only)), [0])
        assert np.array_equal(array[0], 1 - expected if inverted else expected), op["op"]
        checked.append(op["op"])
    assert len(checked) > 15


def test_many_small_items_in_any_order(draw):
    job = renderset.load(
        {"count": 1000, "ops": [{"op": "fill", "size": [5, 3], "color": ["index % 256", "index // 256", 7]}]}
    )
    indices = np.random.default_rng(1).integers(0, 1000, 700)
    (array,) = draw(job, indices)
    assert array.shape == (700, 3, 5, 3)
    assert (array == np.stack([indices % 256, indices // 256, indices * 0 + 7], 1)[:, None, None]).all()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(("form", "memory"), [("objects", None), ("yolo", 2**16)])
def test_objects(render, request, device, form, memory):
    if device == "cuda":
        request.getfixturevalue("gpu")
    discs = {"op": "ellipse", "repeat": "index % 7", "center": ["uniform(-40, 300)", "uniform(0, 900)"]}
    job = {
        "count": 21,
        "classes": ["cat", "dog"],
        "ops": [{"op": "fill", "size": [200, 900]}, discs | {"radius": "uniform(5, 60)", "label": "choice(cat, dog)"}],
        "sinks": [{"path": "{index}.png", "field": "objects"}, {"path": "{index}.json", "labels": "objects"}],
    }
    out = render.job(job, "--backend", "cpu")
    job["sinks"][1] = {"path": "{index}.txt", "labels": form} if form == "yolo" else {"labels": form}
    batch = renderset.load(job, memory=memory).batch(range(21), device)
    assert batch["labels"] == [json.loads((out / f"{index}.json").read_text()) for index in range(21)]
    assert batch["boxes"].shape == (*batch["classes"].shape, 4) and (batch["classes"] == 1).any()
    masks = batch["mask"] if device == "cpu" else from_gpu(batch["mask"])
    for mask, boxes, classes, labels in zip(masks, batch["boxes"], batch["classes"], batch["labels"], strict=True):
        for row, box in enumerate(boxes):
            ys, xs = np.nonzero(mask == row + 1)
            assert box.tolist() == ([xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1] if len(xs) else [0] * 4)
            assert classes[row] == (job["classes"].index(labels["objects"][row]["label"]) if len(xs) else -1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rest",
    [
        {"classes": ["dog", "cat"]},
        {"classes": ["dog", "cat"], "sinks": [{"input": "a", "path": "{index}.png", "field": "objects"}]},
        {
            "classes": ["dog", "cat"],
            "sinks": [{"path": "{index}.png", "field": "classes"}],
            "archive": {"path": "a.tar"},
        },
    ],
)
def test_boxes_need_no_sink_of_labels(rest):
    ops = [{"id": "a", "op": "rect", "size": 9, "center": [4, 3], "extent": [3, 5], "label": "cat"}]
    batch = renderset.load({"count": 2, "ops": ops} | rest).batch([0])
    assert "labels" not in batch and batch["boxes"].tolist() == [[[3, 1, 3, 5]]] and batch["classes"].tolist() == [[1]]
