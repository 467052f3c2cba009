"""Every image format, read back by netpbm, PIL, pngcheck and gzip."""

import gzip
import io
import re
import struct
import zlib
from random import Random

import numpy as np
import pytest
from PIL import Image
from pixel_cases import FORMS, MAXVALS, assert_match, job_of, random_picture, run_every_way, source, tool

from conftest import ROOT
from reference import Picture, read_netpbm, write_netpbm
from reference.picture import divide

EXTENSIONS = {"bit": ".pbm", "gray": ".pgm", "rgb": ".ppm"}


def small_images(forms=FORMS):
    rng = Random(1)
    return [random_picture(rng, {"size": size} | form) for form in forms for size in ([1, 1], [8, 2], [77, 5])]


def written(render, images, *sinks):
    """For each sink, each image's file."""
    rng = Random(2)
    out = run_every_way(render, job_of([[source(render, rng, picture)] for picture in images], sinks))
    return [[(out / f"{number}{sink['path']}").read_bytes() for number in range(len(images))] for sink in sinks]


def assert_same(actual, expected):
    assert_match(actual, expected, [(each.type, each.maxval, each.size) for each in expected])


def png_chunks(data):
    at = 8
    while at < len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        yield name, data[at + 8 : at + 8 + length]
        at += length + 12


def as_pil_shows(picture):
    """For a maxval that 255 is a multiple of."""
    light = 1 - picture.samples if picture.type == "bit" else picture.samples
    return np.broadcast_to(light * 255 // picture.maxval, (*light.shape[:2], 3))


@pytest.mark.parametrize(
    ("sink", "magics"),
    [
        ({"path": ".pnm"}, b"456"),
        ({"path": ".pnm", "ascii": True}, b"123"),
        ({"path": ".pnm", "ascii": True, "layout": "rows"}, b"123"),
        ({"path": ".pam"}, b"777"),
    ],
    ids=["raw", "wrapped", "rows", "pam"],
)
def test_netpbm_reads_every_form(render, sink, magics):
    images = small_images()
    (files,) = written(render, images, sink)
    assert [data[1] for data in files] == [magics[list(EXTENSIONS).index(each.type)] for each in images]
    assert_same([read_netpbm(data) for data in files], images)
    assert_same([read_netpbm(tool("pamtopam", data=data)) for data in files], images)


def test_pil_reads_netpbm_and_png(render):
    images = small_images([{"type": kind} for kind in EXTENSIONS])
    for files in written(render, images, {"path": ".pnm"}, {"path": "_plain.pnm", "ascii": True}, {"path": ".png"}):
        for data, picture in zip(files, images, strict=True):
            assert np.array_equal(Image.open(io.BytesIO(data)).convert("RGB"), as_pil_shows(picture)), data[:20]


def test_wrapped_ascii_keeps_to_the_netpbm_manual(render):
    rng = Random(3)
    forms = FORMS + [{"type": "gray", "maxval": top} for top in (9, 10, 99, 999, 1000, 9999, 10000)]
    images = [random_picture(rng, {"size": [width, 3]} | form) for form in forms for width in (1, 17, 18, 35, 36, 300)]
    images += [picture.holding(np.full(3, picture.maxval)[: picture.samples.shape[2]]) for picture in images[5::6]]
    (files,) = written(render, images, {"path": ".pnm", "ascii": True})
    assert_same([read_netpbm(data) for data in files], images)
    for data, picture in zip(files, images, strict=True):
        lines = data.split(b"\n")
        assert lines[-1] == b"" and max(map(len, lines)) <= 70
        header_words, row_words = 3 if picture.type == "bit" else 4, picture.samples[0].size
        line_ends = set(np.cumsum([len(line.split()) for line in lines]))
        assert line_ends >= {header_words + row * row_words for row in range(4)}


def test_the_rows_layout_byte_for_byte(render):
    images = small_images()
    (files,) = written(render, images, {"path": ".pnm", "ascii": True, "layout": "rows"})
    assert files == [write_netpbm(picture, "plain") for picture in images]


@pytest.mark.parametrize(("narrow", "wide"), [("bit", "gray"), ("bit", "rgb"), ("gray", "rgb")])
def test_widening_keeps_the_look_and_narrowing_is_refused(render, narrow, wide):
    images = small_images([form for form in FORMS if form["type"] == narrow])
    end = EXTENSIONS[wide]
    for files in written(render, images, {"path": end}, {"path": f"_plain{end}", "ascii": True}, {"path": f"{end}.gz"}):
        for read, picture in zip(map(read_netpbm, files), images, strict=True):
            light = (1 - picture.samples) * read.maxval if narrow == "bit" else picture.samples
            assert (read.type, read.size) == (wide, picture.size) and (read.samples == light).all()
            assert narrow == "bit" or read.maxval == picture.maxval
    job = {"ops": [{"op": "fill", "size": 2, "type": wide}], "sinks": [{"path": f"a{EXTENSIONS[narrow]}"}]}
    assert "convert" in render(render.write(job), status=2).stderr


@pytest.mark.parametrize("compression", ["fast", 6])
def test_png_depths_scale_up_with_sbit(render, compression):
    rng = Random(4)
    forms = [{"type": "bit"}] + [{"type": kind, "maxval": top} for kind in ("gray", "rgb") for top in MAXVALS]
    images = [random_picture(rng, {"size": [rng.randint(1, 40), 6]} | form) for form in forms]
    (files,) = written(render, images, {"path": ".png", "compression": compression})
    tool("pngcheck", *(render.folder / "out0").glob("*.png"))
    for data, picture in zip(files, images, strict=True):
        chunks, depth = dict(png_chunks(data)), 1 if picture.type == "bit" else 8 if picture.maxval < 256 else 16
        top, channels = 2**depth - 1, picture.samples.shape[2]
        assert data[24] == depth and set(chunks) - {b"sBIT"} == {b"IHDR", b"IDAT", b"IEND"}
        assert chunks.get(b"sBIT") == (
            None if picture.maxval == top else bytes([picture.maxval.bit_length()] * channels)
        )
        if picture.maxval in (3, 7, 15, 1023, 4095):
            assert_same([read_netpbm(tool("pngtopam", data=data))], [picture])
        # Without sBIT, pngtopam gives the samples as stored.
        bare = re.sub(rb"\0\0\0.sBIT.{%d}" % (channels + 4), b"", data, count=1, flags=re.DOTALL)
        scaled = Picture(picture.type, top, divide(picture.samples * top, picture.maxval))
        assert_same([read_netpbm(tool("pngtopam", data=bare))], [scaled])


@pytest.mark.parametrize("compression", ["fast", 1, 6, 9])
def test_gzip_is_one_bare_member_of_the_plain_file(render, compression):
    sinks = [{"path": ".pnm"}, {"path": ".pam"}, {"path": "_plain.pnm", "ascii": True}]
    packed_sinks = [sink | {"path": sink["path"] + ".gz", "compression": compression} for sink in sinks]
    files = written(render, small_images(), *sinks, *packed_sinks)
    plain, packed = sum(files[:3], []), sum(files[3:], [])
    for expected, data in zip(plain, packed, strict=True):
        member = zlib.decompressobj(31)
        assert member.decompress(data) == expected and member.eof and not member.unused_data
        assert data[:8] == b"\x1f\x8b\x08\0\0\0\0\0" and data[9] == 255
    assert tool("gzip", "-dc", data=b"".join(packed)) == b"".join(plain)


def test_images_of_many_chunks_and_long_rows(render):
    canvases = [{"size": [400, 300]}, {"size": [6000, 9], "maxval": 65535}, {"size": [1, 70000], "type": "gray"}]
    canvases.append({"size": [1501, 700], "type": "bit"})
    speckle = {"op": "rect", "repeat": 200, "center": ["i * 37 % 400", "i * 11 % 300"], "extent": 9, "color": "i % 2"}
    sinks = [{"path": path} for path in (".pnm", ".pnm.gz", ".png")]
    sinks += [{"path": "_plain.pnm.gz", "ascii": True}, {"path": "_zlib.pnm.gz", "compression": 1}]
    sinks.append({"path": "_zlib.png", "compression": 1})
    out = run_every_way(render, job_of([[{"op": "gradient"} | canvas, speckle] for canvas in canvases], sinks))
    tool("pngcheck", *out.glob("*.png"))
    for number in range(len(canvases)):
        plain, *others = (out / f"{number}{sink['path']}" for sink in sinks)
        for path in others:
            data = tool("pngtopam", path) if path.suffix == ".png" else tool("gzip", "-dc", path)
            assert_same([read_netpbm(tool("pamtopnm", data=data))], [read_netpbm(plain)])


def test_zlib_levels_reach_zlib(render):
    sinks = [{"path": f"_{level}{end}", "compression": level} for end in (".ppm.gz", ".png") for level in (1, 9)]
    out = render.job(job_of([[{"op": "zone-plate", "size": 200, "frequency": 0.02}]], sinks))
    sizes = [(out / f"0{sink['path']}").stat().st_size for sink in sinks]
    assert sizes[1] < sizes[0] and sizes[3] < sizes[2]


@pytest.mark.parametrize("sink", ["{path: a.ppm.gz}", "{path: a.ppm.gz, ascii: true}", "{path: a.png}"])
def test_a_benchmark_frame_is_no_larger_than_with_zlib_level_1(render, sink):
    ops = (ROOT / "bench" / "jobs" / "frames.yaml").read_text().split("sinks:")[0]
    (path,) = render.job(f"{ops}sinks: [{sink}]", "--set", "count=1").glob("a.*")
    if path.suffix == ".png":
        rival = io.BytesIO()
        Image.open(path).save(rival, "PNG", compress_level=1)
        stream = zlib.decompress(b"".join(body for name, body in png_chunks(path.read_bytes()) if name == b"IDAT"))
        assert path.stat().st_size <= min(rival.tell(), len(zlib.compress(stream, 1)))
    else:
        assert path.stat().st_size <= len(gzip.compress(gzip.decompress(path.read_bytes()), 1))
