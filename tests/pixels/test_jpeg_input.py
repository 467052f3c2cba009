"""JPEG through the image op: against Pillow, and pinned."""

import hashlib
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

PINNED = Path(__file__).parent / "jpeg"


def jpeg(mode="RGB", size=(37, 23), **options):
    smooth = Image.fromarray(np.random.default_rng(1).integers(0, 256, (6, 7, 3), np.uint8)).resize(size)
    file = io.BytesIO()
    smooth.convert(mode).save(file, "JPEG", **options)
    return file.getvalue()


def read(render, data, **options):
    (render.folder / "in.jpg").write_bytes(data)
    job = {"ops": [{"op": "image", "path": "in.jpg"}], "sinks": [{"path": "a.npy"}]}
    done = render(render.write(job), "--out", "out", "--force", **options)
    return done.stderr if done.returncode else np.load(render.folder / "out/a.npy")


@pytest.mark.parametrize(
    "options",
    [
        {"subsampling": 0},
        {"subsampling": 1},
        {"subsampling": 2, "progressive": True},
        {"mode": "L"},
        {"size": (1, 1)},
        {"size": (700, 500), "quality": 100},
    ],
)
def test_pixels_are_pillows(render, options):
    data = jpeg(**options)
    assert np.array_equal(read(render, data), np.asarray(Image.open(io.BytesIO(data))))


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("byte_order", ["<", ">"])
def test_it_is_turned_as_its_exif_says(render, orientation, byte_order):
    exif = Image.Exif()
    exif.endian = byte_order
    exif[0x10F], exif[0x112] = "maker", orientation
    data = jpeg(exif=exif.tobytes())
    assert np.array_equal(read(render, data), np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data)))))


@pytest.mark.parametrize("vectors", ["0", "1"])
def test_pixels_are_pinned(render, vectors):
    for line in (PINNED / "pixels.sha256").read_text().splitlines():
        digest, name = line.split()
        pixels = read(render, (PINNED / name).read_bytes(), env={"JSIMD_FORCENONE": vectors})
        assert hashlib.sha256(pixels.tobytes()).hexdigest() == digest, name


@pytest.mark.parametrize("progressive", [False, True])
def test_cut_off_files_are_refused(render, progressive):
    data = jpeg(progressive=progressive)
    for length in (1, 30, len(data) // 2, len(data) - 20, len(data) - 1):
        message = read(render, data[:length], status=2)
        assert "job.yaml:1:" in message and "in.jpg: the file is cut off" in message


def test_damaged_and_cmyk_files_are_refused(render):
    data = jpeg(size=(200, 200))
    assert "the JPEG is damaged" in read(render, data[:-900] + data[-2:], status=2)
    assert "the JPEG is damaged" in read(render, data[:2] + b"\xff\xc0\0\x03" + data[2:], status=2)
    assert "CMYK" in read(render, jpeg("CMYK"), status=2)
