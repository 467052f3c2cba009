"""Input files that hold more than the picture that is read: `image` says so, and `diff` refuses them."""

import gzip
import io
import re

import numpy as np
import pytest
from PIL import Image

from reference.netpbm import write_pam

GRAY = b"P5 2 1 255\n\x10\x20"


def saved(kind, **options):
    file = io.BytesIO()
    Image.new("L", (8, 8), 9).save(file, kind, **options)
    return file.getvalue()


def turned():
    exif = Image.Exif()
    exif[0x112] = 6
    return exif


def run_on(render, data, version=1, status=0, **fields):
    (render.folder / "in").write_bytes(data)
    job = {"version": version, "count": 3, "ops": [{"op": "image", "path": "in"} | fields]}
    done = render(render.write(job | {"sinks": [{"path": "{index}.npy"}]}), "--out", "out", status=status)
    return re.findall("(?:warning|error): (.*)", done.stderr)


PARTLY_READ = {
    "after the image": [GRAY + b"\0", saved("PNG") + b"x", saved("JPEG") + b"x", gzip.compress(GRAY) + b"x"],
    "animated": [saved("PNG", save_all=True, append_images=[Image.new("L", (8, 8), 200)])],
    "EXIF": [saved("PNG", exif=turned())],
    "Windows line ends": [b"P5\r\n2 1\r\n255\r\n\x10\x20"],
    "YCbCr": [write_pam(np.zeros((1, 1, 3)), 255, "YCbCr")],
}


@pytest.mark.parametrize(
    ("cause", "data"),
    [(cause, data) for cause, files in PARTLY_READ.items() for data in files],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_left_out_is_named(render, cause, data):
    [warning] = run_on(render, data)
    assert cause in warning
    assert cause in render("diff", "in", "in", status=2).stderr


def test_later_images_of_a_stream_are_named(render):
    [warning] = run_on(render, GRAY + b"\n" + GRAY)
    assert "more than one image" in warning


def test_each_items_own_input_gets_its_warning(render):
    for index, data in enumerate([GRAY, GRAY, GRAY + b"\0"]):
        (render.folder / f"in{index}").write_bytes(data)
    [warning] = run_on(render, GRAY, path="in{index}")
    assert "in2 is not read whole" in warning


@pytest.mark.parametrize(
    "data",
    [
        GRAY + b"\n",
        b"P2 1 1 9 3\n# the end\n",
        saved("PNG", icc_profile=b"junk", dpi=(72, 72)),
        saved("JPEG"),
        write_pam(np.full((1, 1, 4), 255), 255, "RGB_ALPHA"),
    ],
    ids=range(5),
)
def test_an_ordinary_file_gets_no_warning(render, data):
    assert not run_on(render, data)


@pytest.mark.parametrize(
    ("depth", "name"),
    [(4, "CMYK"), (4, "RGB"), (2, "FLOW"), (3, "GRAYSCALE"), (1, "RGB"), (3, "RGB_ALPHA"), (5, "CMYK_ALPHA")],
)
def test_planes_that_are_not_gray_or_rgb_are_refused(render, depth, name):
    [error] = run_on(render, write_pam(np.zeros((1, 1, depth)), 255, name), status=2)
    assert f"it is {name} with a depth of {depth}" in error


def test_alpha_is_kept_or_laid_over_the_background(render):
    logo = write_pam(np.array([[[0, 0, 0, 255], [200, 100, 0, 51]]]), 255, "RGB_ALPHA")
    cases = [
        (1, {}, [[0, 0, 0], [40, 20, 0]]),
        (1, {"background": "white"}, [[0, 0, 0], [244, 224, 204]]),
        (2, {"background": "choice([[0, 0, 250]])"}, [[0, 0, 0], [40, 20, 200]]),
        (2, {}, [[0, 0, 0, 255], [200, 100, 0, 51]]),
    ]
    for version, fields, pixels in cases:
        warnings = run_on(render, logo, version, **fields)
        assert np.load(render.folder / "out/2.npy").tolist() == [pixels]
        assert ["background" in warning for warning in warnings] == [True] * (version == 1 and not fields)


def test_a_pam_without_a_tuple_type_has_alpha_last(render):
    run_on(render, b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nENDHDR\n\xff\x33", background=0)
    assert np.load(render.folder / "out/0.npy").tolist() == [[0x33]]
