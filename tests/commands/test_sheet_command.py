"""render sheet, read back with PIL."""

import io

import numpy as np
import pytest
from command_helpers import keep_only_manifest, tool
from PIL import Image

from conftest import snapshot

# Each image is flat, and its red tells its index.
FLAT = """\
count: 100
ops: [{op: fill, size: [40, 20], color: [index, 200, 100]}]
sinks:
  - path: "{index:03}.EXTENSION"
  - path: "{index:03}.json"
"""
ARCHIVE = 'archive: {path: "part-{shard}.tar", items: 30}\n'


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


def shown_indices(path):
    """In reading order."""
    image = pixels(path)
    return list(dict.fromkeys(image[(image[..., 1] == 200) & (image[..., 2] == 100), 0]))


@pytest.mark.parametrize("extension", ["ppm.gz", "png", "pam"])
@pytest.mark.parametrize("archive", ["", ARCHIVE], ids=["files", "archives"])
def test_an_even_sample_from_the_first_to_the_last(render, extension, archive):
    out = render.job(archive + FLAT.replace("EXTENSION", extension))
    assert render("sheet", "out/", "--count", 12).stderr == "out/sheet.png: 12 images\n"
    assert shown_indices(out / "sheet.png") == list(range(0, 100, 9))
    render("verify", out)


@pytest.mark.parametrize("archive", ["", ARCHIVE], ids=["files", "archives"])
def test_the_sinks_take_turns(render, archive):
    ops = ", ".join(f"{{id: op{n}, op: fill, size: 8, color: [3 * index + {n}, 200, 100]}}" for n in range(3))
    sinks = ", ".join(f'{{input: op{n}, path: "{{index:03}}.{n}.png"}}' for n in range(3))
    out = render.job(f"{archive}count: 60\nops: [{ops}]\nsinks: [{sinks}]\n")
    render("sheet", out, "--count", 6)
    shown = [divmod(red, 3) for red in shown_indices(out / "sheet.png")]
    assert shown == [(0, 0), (11, 1), (23, 2), (35, 0), (47, 1), (59, 2)]


def test_archives_and_plain_files_give_one_sheet(render):
    job = FLAT.replace("EXTENSION", "png").replace("{index:03}", "n" * 120 + "{index:03}")
    sheets = [
        render("sheet", render.job(prefix + job, out=out), "--out", "-", encoding=None, errors=None).stdout
        for out, prefix in (("plain", ""), ("packed", ARCHIVE))
    ]
    assert sheets[0] == sheets[1]
    assert len(shown_indices(io.BytesIO(sheets[0]))) == 24
    tool("pngcheck", render.write(sheets[0], "sheet.png"))


def one_image_sheet(render, *ops, **sink):
    out = render.job({"ops": list(ops), "sinks": [{"path": "a.png"} | sink]})
    render("sheet", out, "--out", "sheet.png")
    return pixels(render.folder / "sheet.png")


def test_a_large_image_is_averaged_and_a_small_one_enlarged(render):
    large = one_image_sheet(render, {"op": "checker", "size": [640, 320], "cell": 1})
    assert (abs(large[8:88, 8:168] - 127.5) < 1).all()
    small = one_image_sheet(render, {"op": "noise", "size": [4, 2]})
    assert (small[8:88, 8:168] == pixels(render.folder / "out/a.png").repeat(40, 0).repeat(40, 1)).all()


def test_the_caption_is_the_path(render):
    caption = one_image_sheet(render, {"op": "fill", "size": 8, "color": "black"}, path="Card 7.png")[..., 0] > 200
    text = {"op": "text", "size": [160, 20], "text": "Card 7.png", "at": [2, 2], "scale": 1}
    drawn = pixels(render.job({"ops": [text], "sinks": [{"path": "a.png"}]}, out="text") / "a.png")[..., 0] > 200
    places = [np.argwhere(mask) - np.argwhere(mask).min(axis=0) for mask in (caption, drawn)]
    assert np.array_equal(*places)


def test_instance_masks_get_a_colour_for_each_shape(render):
    rect = {"op": "rect", "size": [16, 16], "repeat": 3, "center": ["4 * i + 1.5", 7.5], "extent": [4, 16]}
    row = one_image_sheet(render, rect, field="instances")[80]
    colors = [tuple(row[8 + 40 * place + 20]) for place in range(4)]
    assert len(set(colors)) == 4
    assert min(map(max, colors[:3])) >= 80 and colors[3] == (0, 0, 0)


def test_bit_and_deep_images_keep_their_look(render):
    assert (
        one_image_sheet(render, {"op": "fill", "size": 5, "type": "bit", "color": 0}, path="a.pbm")[80, 80] == 255
    ).all()
    deep = {"op": "fill", "size": 5, "type": "gray", "maxval": 65535, "color": 100 * 257}
    assert (one_image_sheet(render, deep)[80, 80] == 100).all()


def test_a_lost_image_leaves_a_gap_and_a_warning(render):
    out = render.job(FLAT.replace("EXTENSION", "png"), "--set", "count=3")
    (out / "001.png").unlink()
    assert "warning: cannot read out/001.png" in render("sheet", "out").stderr
    assert shown_indices(out / "sheet.png") == [0, 2]
    kept = keep_only_manifest(out, render.folder / "kept")
    assert "none of the sampled images" in render("sheet", kept, status=1).stderr
    assert not (kept / "sheet.png").exists()


@pytest.mark.parametrize(
    ("path", "arguments", "status", "cause"),
    [
        ("sheet.png", [], 2, "name the sheet with --out"),
        ("a.json", [], 1, "lists no image"),
        ("a.png", ["--out", "sheet.jpg"], 2, "ends in .png"),
        ("a.png", ["--out", "no/sheet.png"], 1, "cannot write no/sheet.png"),
        ("a.png", ["--count", 0], 2, "--count"),
    ],
)
def test_a_refusal_changes_nothing(render, path, arguments, status, cause):
    render.job({"ops": [{"op": "line", "size": 2, "from": [0, 0], "to": [1, 1]}], "sinks": [{"path": path}]})
    before = snapshot(render.folder)
    assert cause in render("sheet", "out", *arguments, status=status).stderr
    assert snapshot(render.folder) == before
