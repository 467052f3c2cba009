"""Images with alpha as PNG and PAM, and any image as .npy, read back by other programs."""

import gzip
import io
import itertools

import numpy as np
import pytest
from PIL import Image
from pixel_cases import tool

from reference.netpbm import write_pam

TUPLE_TYPES = {1: "GRAYSCALE", 2: "GRAYSCALE_ALPHA", 3: "RGB", 4: "RGB_ALPHA"}


def copy_of(render, samples, maxval, sinks, *flags, tuple_type=None):
    (render.folder / "in.pam").write_bytes(write_pam(samples, maxval, tuple_type or TUPLE_TYPES[samples.shape[2]]))
    return render.job({"version": 2, "ops": [{"op": "image", "path": "in.pam"}], "sinks": sinks}, *flags)


def flat_and_noisy(depth, maxval):
    """Rows of both kinds, for which PNG takes different filters."""
    samples = np.random.default_rng(depth).integers(0, maxval + 1, (12, 37, depth))
    samples[4:8] = samples[4, 0]
    return samples


def check_files_with_alpha(render, depth, maxval, *flags):
    samples = flat_and_noisy(depth, maxval)
    sinks = [{"path": path} for path in ("a.pam", "a.pam.gz", "a.png")] + [{"path": "z.png", "compression": 6}]
    out = copy_of(render, samples, maxval, sinks, *flags)
    assert (out / "a.pam").read_bytes() == tool("pamtopam", data=write_pam(samples, maxval, TUPLE_TYPES[depth]))
    assert gzip.decompress((out / "a.pam.gz").read_bytes()) == (out / "a.pam").read_bytes()
    for name in ("a.png", "z.png"):
        tool("pngcheck", "-q", out / name, data=b"")
        if maxval in (255, 65535):
            assert tool("pngtopam", "-alphapam", data=(out / name).read_bytes()) == (out / "a.pam").read_bytes()
        if maxval <= 255:
            assert np.array_equal(np.asarray(Image.open(out / name)), (samples * 255 + maxval // 2) // maxval)


@pytest.mark.parametrize(("depth", "maxval"), list(itertools.product([2, 4], [15, 255, 1023, 65535])))
def test_png_and_pam_hold_straight_alpha(render, depth, maxval):
    check_files_with_alpha(render, depth, maxval)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(("depth", "maxval"), [(2, 15), (4, 255), (2, 65535), (4, 1023)])
def test_the_gpu_writes_alpha(render, depth, maxval):
    check_files_with_alpha(render, depth, maxval, "--backend", "cuda")


@pytest.mark.parametrize("extension", ["ppm", "pnm"])
def test_a_format_without_alpha_names_the_way_out(render, extension):
    (render.folder / "in.pam").write_bytes(write_pam(np.zeros((1, 1, 4)), 255, "RGB_ALPHA"))
    job = {"version": 2, "ops": [{"op": "image", "path": "in.pam"}], "sinks": [{"path": f"a.{extension}"}]}
    assert "cannot hold alpha; write .pam or .png" in render(render.write(job), status=2).stderr


def check_arrays(render, depth, maxval, *flags):
    samples = flat_and_noisy(depth, maxval)
    out = copy_of(render, samples, maxval, [{"path": "a.npy"}, {"path": "a.npy.gz"}], *flags)
    expected = io.BytesIO()
    np.save(expected, (samples[..., 0] if depth == 1 else samples).astype(np.uint8 if maxval < 256 else np.uint16))
    assert (out / "a.npy").read_bytes() == gzip.decompress((out / "a.npy.gz").read_bytes()) == expected.getvalue()


@pytest.mark.parametrize(("depth", "maxval"), list(itertools.product(TUPLE_TYPES, [100, 1023])))
def test_npy_is_what_numpy_saves(render, depth, maxval):
    check_arrays(render, depth, maxval)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(("depth", "maxval"), [(1, 65535), (3, 255), (4, 1023)])
def test_the_gpu_writes_npy(render, depth, maxval):
    check_arrays(render, depth, maxval, "--backend", "cuda")


def test_npy_holds_ink_and_masks_as_drawn(render):
    ops = [{"op": "rect", "size": [3, 2], "type": "bit", "center": [1, 0], "extent": 1}]
    out = render.job({"ops": ops, "sinks": [{"path": "a.npy"}, {"path": "mask.npy", "field": "instances"}]})
    for name, dtype in (("a.npy", np.uint8), ("mask.npy", np.uint16)):
        array = np.load(out / name)
        assert array.dtype == dtype and array.tolist() == [[0, 1, 0], [0, 0, 0]]


def test_bits_with_alpha(render):
    samples = np.array([[[0, 0], [0, 1], [1, 0], [1, 1]]])
    out = copy_of(render, samples, 1, [{"path": "a.pam"}, {"path": "a.png"}], tuple_type="BLACKANDWHITE_ALPHA")
    assert (out / "a.pam").read_bytes() == write_pam(samples, 1, "BLACKANDWHITE_ALPHA")
    assert np.array_equal(np.asarray(Image.open(out / "a.png")), 255 * samples)


@pytest.mark.parametrize(("depth", "maxval"), [(1, 255), (2, 65535), (3, 65535), (4, 255)])
def test_npy_is_read_back(render, depth, maxval):
    out = copy_of(render, flat_and_noisy(depth, maxval), maxval, [{"path": "a.npy"}])
    render("diff", "in.pam", out / "a.npy")


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((2, 2)),
        np.zeros(4, "u1"),
        np.zeros((1, 2, 2, 3), "u1"),
        np.zeros((2, 3), "u1").T,
        np.zeros((2, 2), ">u2"),
    ],
)
def test_an_array_that_is_no_image_is_refused(render, array):
    np.save(render.folder / "a.npy", array)
    assert "uint8 or uint16, in C order" in render("diff", "a.npy", "a.npy", status=2).stderr
