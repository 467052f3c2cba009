"""The image op on netpbm and PNG files made by other programs."""

import gzip
import io
import itertools
import struct
import zlib
from random import Random

import numpy as np
import pytest
from PIL import Image
from pixel_cases import FORMS, assert_match, pictures, random_picture, tool

from reference import Picture, write_netpbm
from reference.netpbm import raster, write_pam
from reference.picture import divide


def assert_read(render, files):
    """`files` holds pairs of a file's bytes and its image. The names give no format away."""
    for number, (data, _) in enumerate(files):
        (render.folder / f"{number}.input").write_bytes(data)
    read = pictures(render, [[{"op": "image", "path": f"{number}.input"}] for number in range(len(files))])
    assert_match(read, [picture for _, picture in files], [data[:60] for data, _ in files])


def refusal(render, data):
    (render.folder / "bad.input").write_bytes(data)
    job = {"ops": [{"op": "image", "path": "bad.input"}], "sinks": [{"path": "a.pnm"}]}
    done = render(render.write(job), "--out", "out", status=None)
    assert done.returncode in (1, 2) and "bad.input" in done.stderr, (data[:60], done.stderr)
    assert not (render.folder / "out" / "a.pnm").exists()
    return done.stderr


def over_black(colors, alpha, maxval):
    return Picture("rgb" if colors.shape[2] == 3 else "gray", maxval, divide(colors * alpha, maxval))


def png_chunk(name, body=b""):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png_start(width, height, depth, color_type, interlace=0):
    return b"\x89PNG\r\n\x1a\n" + png_chunk(
        b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlace)
    )


def saved_png(image, **options):
    file = io.BytesIO()
    image.save(file, "PNG", **options)
    return file.getvalue()


def test_p1_to_p7_gzipped_or_not(render):
    rng = Random(1)
    images = [random_picture(rng, {"size": size} | form) for form in FORMS for size in ([1, 1], [8, 3], [29, 7])]
    files = [(write_netpbm(picture, form), picture) for picture in images for form in ("raw", "plain", "pam")]
    in_two_members = [(gzip.compress(data[:9]) + gzip.compress(data[9:]), picture) for data, picture in files[::7]]
    assert_read(render, files + [(gzip.compress(data), picture) for data, picture in files] + in_two_members)


def test_files_from_netpbm(render):
    rng = Random(2)
    # netpbm would turn gray of maxval 1 into a PBM.
    images = [random_picture(rng, {"size": [83, 5]} | form) for form in FORMS if form.get("maxval") != 1]
    programs = ["pnmtoplainpnm", "pamtopam"]
    assert_read(render, [(tool(name, data=write_netpbm(picture)), picture) for picture in images for name in programs])


def test_comments_and_odd_white_space(render):
    gray, bit = Picture("gray", 255, np.array([[[10], [35], [32]]])), Picture("bit", 1, np.array([[[1], [0], [1]]]))
    grays = [
        b"P5 3 1 255 \n# ",
        b"P5\n# made by hand\n#\n3 1\n# 7 7\n255\n\n# ",
        b"P5#a\n3#b\r1\t\v\f255\n\n# ",
        b"P5\n3 1\n255\n\n# P5\n1 1\n255\nx",
        b"P2\r\n3 1\r\n255\r\n10 35 32\r\n",
        b"P2 03 01 0255 010\n\n\t35 # note\n32",
        b"P2\n#" + b"long " * 30000 + b"\n3 1 255 10 35 32\n\n",
        b"P7\n# note\nMAXVAL 255\n\n  HEIGHT  1 \nDEPTH\t1\nWIDTH 3\nENDHDR\n\n# ",
        b"P7\r\nWIDTH 3\r\nHEIGHT 1\r\nDEPTH 1\r\nMAXVAL 255\r\nTUPLTYPE GRAYSCALE\r\nENDHDR\r\n\n# ",
        b"P7\nWIDTH 3\nHEIGHT 1\nDEPTH 1\nMAXVAL 255\nTUPLTYPE height map\nTUPLTYPE mine\nENDHDR\n\n# ",
    ]
    bits = [b"P1 3 1 101", b"P1\n3 1\n1\n# note\n0\t1\n", b"P4\n3 1\n\xbf"]
    assert_read(render, [(data, gray) for data in grays] + [(data, bit) for data in bits])


def test_pam_alpha_is_laid_over_black(render):
    generator = np.random.default_rng(3)
    files = []
    for maxval, (depth, name) in itertools.product([7, 255, 1000, 65535], [(2, "GRAYSCALE_ALPHA"), (4, "RGB_ALPHA")]):
        samples = generator.integers(0, maxval + 1, (6, 11, depth))
        files.append((write_pam(samples, maxval, name), over_black(samples[..., :-1], samples[..., -1:], maxval)))
    bits = write_pam(np.array([[[0, 0], [0, 1], [1, 0], [1, 1]]]), 1, "BLACKANDWHITE_ALPHA")
    assert_read(render, [*files, (bits, Picture("bit", 1, np.array([[[1], [1], [1], [0]]])))])


@pytest.mark.parametrize("interlace", [0, 1])
def test_png_of_every_direct_type_and_depth(render, interlace):
    generator = np.random.default_rng(4)
    types = {0: "GRAYSCALE", 4: "GRAYSCALE_ALPHA", 2: "RGB", 6: "RGB_ALPHA"}
    forms = [(0, 1), (0, 2), (0, 4), *itertools.product(types, (8, 16))]
    files = []
    for (color_type, bits), shape in itertools.product(forms, [(1, 1), (11, 19)]):
        channels, maxval = 3 if color_type & 2 else 1, 65535 if bits == 16 else 255
        samples = generator.integers(0, 2**bits, (*shape, channels + color_type // 4))
        data = tool("pamtopng", *["-interlace"] * interlace, data=write_pam(samples, 2**bits - 1, types[color_type]))
        assert (data[24], data[25], data[28]) == (bits, color_type, interlace)
        colors, alpha = samples[..., :channels] * maxval // (2**bits - 1), samples[..., channels:]
        plain = over_black(colors, alpha if alpha.size else maxval, maxval)
        files.append((data, Picture("bit", 1, 1 - samples) if bits == 1 else plain))
        if not alpha.size:
            keyed = data[:33] + png_chunk(b"tRNS", raster(samples[0, 0], 65535)) + data[33:]
            files.append((keyed, over_black(colors, maxval * (samples != samples[0, 0]).any(2, keepdims=True), maxval)))
    assert_read(render, files)


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_png_palettes(render, bits):
    generator = np.random.default_rng(bits)
    palette, places = generator.integers(0, 256, (2**bits, 3)), generator.integers(0, 2**bits, (13, 21))
    alpha = np.concatenate([generator.integers(0, 256, 2**bits // 2), np.full(2**bits // 2, 255)])
    image = Image.frombytes("P", (21, 13), raster(places, 255))
    image.putpalette(raster(palette, 255))
    solid = Picture("rgb", 255, palette[places])
    translucent = saved_png(image, bits=bits, transparency=raster(alpha[: 2**bits // 2], 255))
    files = [
        (saved_png(image, bits=bits), solid),
        (gzip.compress(translucent), over_black(solid.samples, alpha[places, None], 255)),
        (tool("pnmtopng", "-interlace", data=write_netpbm(solid)), solid),
    ]
    assert [tuple(data[24:26]) for data in (files[0][0], translucent, files[2][0])] == [(bits, 3)] * 3
    assert_read(render, files)


def test_png_gamma_and_significant_bits_are_ignored(render):
    picture = random_picture(Random(5), {"size": [9, 9]})
    data = saved_png(Image.fromarray(picture.samples.astype(np.uint8)))
    extras = png_chunk(b"gAMA", struct.pack(">I", 100000)) + png_chunk(b"sBIT", b"\5\6\5") + png_chunk(b"tEXt", b"a\0b")
    assert_read(render, [(data[:33] + extras + data[33:], picture)])


def test_cut_off_files_are_refused(render):
    rng = Random(6)
    bit, rgb = (random_picture(rng, {"size": [20, 9], "type": kind}) for kind in ("bit", "rgb"))
    files = [write_netpbm(picture, form) for picture in (bit, rgb) for form in ("raw", "plain", "pam")]
    files += [gzip.compress(write_netpbm(rgb)), saved_png(Image.fromarray(rgb.samples.astype(np.uint8)))]
    files.append(gzip.compress(files[-1]))
    for data in files:
        for length in (0, 5, len(data) // 2, len(data) - 6):
            assert "cut off" in refusal(render, data[:length]), (data[:9], length)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"P5 1048577 1 255 ", "1048576"),
        (b"P5 4294967297 1 255 x", "1048576"),
        (b"P6 1048576 1048576 255 ", "4 GiB"),
        (b"P5 0 4 255 ", "size"),
        (b"P5 1 1 65536 xx", "maxval"),
        (b"P5 1 1 0 x", "maxval"),
        (b"P5 1 1 100 \xff", "maxval"),
        (b"P2 1 1 9 10", "maxval"),
        (b"P2 1 1 9 -1", "number"),
        (write_pam(np.zeros((1, 1, 5)), 255, "CMYK_ALPHA"), "depth"),
        (png_start(2**31 - 1, 1, 8, 0) + png_chunk(b"IDAT"), "1048576"),
        (png_start(10**6, 10**6, 16, 6) + png_chunk(b"IDAT"), "4 GiB"),
        (png_start(10**6, 10**6, 16, 6, interlace=1) + png_chunk(b"IDAT"), "4 GiB"),
        (png_start(1, 1, 8, 0) + png_chunk(b"IDAT", b"not deflate") + png_chunk(b"IEND"), "damaged"),
        (gzip.compress(b"P5 1 1 255 x", mtime=0)[:-8] + bytes(8), "damaged"),
        (b"GIF89a", "PNG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_oversized_and_damaged_files_are_refused_with_the_cause(render, data, cause):
    assert cause in refusal(render, data)
