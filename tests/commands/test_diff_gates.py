"""diff on alpha and streams, and as the gate of a lossy codec."""

import os
import shutil
import tarfile

import numpy as np
import pytest
from command_helpers import result, tool
from PIL import Image

from reference.netpbm import write_pam

SET = {
    "count": 3,
    "ops": [{"op": "gradient", "size": [48, 32], "colors": ["navy", "gold"]}, {"op": "noise", "amount": 2}],
    "sinks": [{"path": "deep/{index}.png"}, {"path": "labels.jsonl"}],
}


def save(render, name, samples):
    Image.fromarray(np.asarray(samples, np.uint8)).save(render.folder / name)


def test_alpha_counts_and_hidden_colours_do_unless_it_is_by_look(render):
    for name, pixel in {"a": [9, 9, 9, 0], "b": [0, 0, 0, 0], "c": [0, 0, 0, 64], "d": [0, 0, 0, 255]}.items():
        (render.folder / name).write_bytes(write_pam(np.array([[pixel]]), 255, "RGB_ALPHA"))
    assert "[0, 0, 0, 64] -> [0, 0, 0, 255]" in render("diff", "c", "d", status=1).stdout
    render("diff", "a", "b", status=1)
    render("diff", "a", "b", "--pixels")
    save(render, "solid.png", [[0]])
    render("diff", "d", "solid.png")
    render("diff", "c", "solid.png", "--pixels", status=1)


def test_each_frame_must_pass_the_gate(render):
    black, speck, white = (b"P5 4 1 255\n" + bytes(row) for row in ([0] * 4, [9, 0, 0, 0], [255] * 4))
    for name, frames in {"a": black * 200, "specks": speck * 200, "flash": black * 99 + white + black * 100}.items():
        (render.folder / name).write_bytes(frames)
    assert result(render, "diff", "a", "flash", "--min-psnr", 20, status=1)["psnr"] == 0
    render("diff", "a", "flash", "--max-pixels", 3, status=1)
    assert result(render, "diff", "a", "specks", "--max-pixels", 1)["pixels"] == 200


def test_every_image_of_a_stream_counts(render):
    one, two, wide = b"P5 1 1 255\n\1", b"P2 1 1 255 2\n", b"P5 2 1 255\n\1\1"
    streams = {
        "a": one + two + one,
        "b": one + one + one,
        "c": one + two,
        "d": one + two + wide,
        "e": one + two + b"P5 1",
    }
    for name, data in streams.items():
        (render.folder / name).write_bytes(data)
    render("diff", "a", "a")
    found = result(render, "diff", "a", "b", status=1)
    assert (found["images"], found["first_image"], found["pixels"]) == ([3, 3], 1, 1)
    assert result(render, "diff", "a", "c", status=1)["images"] == [3, 2]
    assert "from image 2 on, the sizes differ" in render("diff", "a", "d", status=1).stdout
    assert "cut off" in render("diff", "c", "e", status=2).stderr


@pytest.mark.parametrize("shape", [(9, 7), (9, 7, 2), (9, 7, 3), (9, 7, 4)])
def test_counts_and_psnr_are_numpys(render, shape):
    a = np.random.default_rng(1).integers(20, 200, shape)
    b = a + np.random.default_rng(2).integers(-9, 10, shape)
    save(render, "a.png", a)
    save(render, "b.png", b)
    psnr = 10 * np.log10(255**2 / np.mean((a - b) ** 2))
    over = int((np.abs(a - b).reshape(63, -1).max(1) > 6).sum())
    found = result(render, "diff", "a.png", "b.png", "--tolerance", 6, status=1)
    assert found["pixels"] == over and found["psnr"] == pytest.approx(psnr, abs=1e-4)
    gates = [
        (["--tolerance", 9], 0),
        (["--tolerance", 8], 1),
        (["--tolerance", 6, "--max-pixels", over], 0),
        (["--tolerance", 6, "--max-pixels", over - 1], 1),
        (["--min-psnr", psnr - 0.01], 0),
        (["--min-psnr", psnr + 0.01], 1),
        (["--min-psnr", psnr + 0.01, "--tolerance", 9], 1),
        (["--min-psnr", 1, "--max-pixels", 0], 1),
        (["--min-psnr", "high"], 2),
        (["--tolerance", "-1"], 2),
    ]
    for flags, status in gates:
        render("diff", "a.png", "b.png", *flags, status=status)


def test_the_map_shows_where(render):
    save(render, "a.png", [[255, 90, 0, 0]])
    save(render, "b.png", [[255, 91, 5, 255]])
    render("diff", "a.png", "b.png", "--tolerance", 1, "--out", "map.png", status=1)
    pixels = np.asarray(Image.open(render.folder / "map.png")).tolist()
    assert pixels == [[[85, 85, 85], [30, 30, 255], [255, 4, 0], [255, 192, 0]]]
    assert "being compared" in render("diff", "a.png", "b.png", "--out", "./b.png", status=2).stderr


def through_webp(source, target):
    tool("cwebp", "-q", 80, source, "-o", target.with_suffix(".webp"))
    tool("dwebp", target.with_suffix(".webp"), "-pam", "-o", target.with_suffix(".pam"))


def through_avif(source, target):
    tool("avifenc", "--speed", 10, source, target.with_suffix(".avif"))
    tool("avifdec", target.with_suffix(".avif"), target.with_suffix(".png"))


def through_jpeg(source, target):
    Image.open(source).save(target.with_suffix(".jpg"), quality=90)


@pytest.mark.parametrize("round_trip", [through_webp, through_avif, through_jpeg])
def test_a_set_is_gated_after_a_round_trip(render, round_trip):
    out = render.job(SET)
    back = render.folder / "back/deep"
    back.mkdir(parents=True)
    for index in range(3):
        round_trip(out / f"deep/{index}.png", back / str(index))
    found = result(render, "diff", "out", "back", "--min-psnr", 30, "--out", "map.png")
    assert found["files"] == 3 and 30 < found["psnr"] < 60
    assert Image.open(render.folder / "map.png").size == (48, 32)
    assert len(result(render, "diff", "out", "back", "--pixels", status=1)["differences"]) == 3
    assert len(result(render, "diff", "out", "back", "--min-psnr", found["psnr"] + 0.001, status=1)["differences"]) >= 1
    for path in back.glob("1.*"):
        path.unlink()
    assert "only in out: deep/1.png" in render("diff", "out", "back", "--min-psnr", 30, status=1).stdout


def test_folders_by_look_pair_members_and_every_namesake(render):
    render.job(SET | {"archive": {"path": "{shard}.tar", "items": 2}})
    both = render.job(SET | {"sinks": [{"path": "deep/{index}.ppm.gz"}, {"path": "deep/{index}.pam"}]}, out="both")
    assert result(render, "diff", "out", "both", "--pixels")["files"] == 6
    shutil.copy(both / "deep/0.pam", both / "deep/1.pam")
    (both / "manifest.jsonl").unlink()
    (both / "labels.jsonl").write_text("other")
    found = result(render, "diff", "both", "out", "--pixels", status=1)["differences"]
    assert [difference["path"] for difference in found] == ["deep/1.pam", "labels.jsonl"]
    (both / "deep/2.pam").write_bytes(b"P7")
    assert "both/deep/2.pam" in render("diff", "both", "out", "--pixels", status=2).stderr
    with tarfile.open(render.folder / "out/0.tar") as archive:
        os.truncate(archive.name, archive.getmembers()[1].offset)
    assert "to its end" in render("diff", "both", "out", "--pixels", status=2).stderr


def test_folders_that_cannot_be_read_are_not_the_same(render):
    for side, level in (("a", 1), ("b", 2)):
        (render.folder / side).mkdir()
        save(render, f"{side}.png", [[level]])
        (render.folder / side / "link.png").symlink_to(f"../{side}.png")
    assert "changed: link.png" in render("diff", "a", "b", status=1).stdout
    os.mkfifo(render.folder / "a/pipe")
    assert "not a plain file" in render("diff", "a", "b", status=2).stderr
    for side in "cd":
        (render.folder / side).mkdir()
    assert "neither folder" in render("diff", "c", "d", "--pixels", status=2).stderr
