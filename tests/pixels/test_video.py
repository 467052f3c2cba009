""".y4m against exact fractions, as ffmpeg reads it."""

import gzip
import itertools
import json
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image
from pixel_cases import tool

RED, BLUE = Fraction("0.2126"), Fraction("0.0722")


def planes_of(rgb, maxval, depth, chroma, full):
    """BT.709, and the code values of BT.2100, rounded half up."""
    red, green, blue = np.moveaxis(rgb.astype(object) * Fraction(1, maxval), 2, 0)
    luma = RED * red + (1 - RED - BLUE) * green + BLUE * blue
    differences = [(blue - luma) / (2 - 2 * BLUE), (red - luma) / (2 - 2 * RED)] * (chroma != "mono")
    if chroma == 420:
        even = [np.pad(plane, [(0, side % 2) for side in plane.shape], "edge") for plane in differences]
        differences = [(p[::2, ::2] + p[::2, 1::2] + p[1::2, ::2] + p[1::2, 1::2]) / 4 for p in even]
    most, step = 2**depth - 1, 2 ** (depth - 8)
    codes = [most * luma if full else (219 * luma + 16) * step]
    codes += [(most if full else 224 * step) * plane + 128 * step for plane in differences]
    return [min(int(code + Fraction(1, 2)), most) for plane in codes for code in plane.flat]


def probe(path):
    return json.loads(tool("ffprobe", "-v", "error", "-show_streams", "-of", "json", path))["streams"][0]


def codes_of(path, depth):
    return np.frombuffer(
        tool("ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-"), "u1" if depth == 8 else "<u2"
    ).tolist()


def check_clip(render, size, maxval, depth, chroma, span, *flags, **options):
    ops = [{"op": "bars", "size": size, "maxval": maxval}, {"op": "noise", "amount": f"index * {maxval / 2}"}]
    sinks = [{"path": "a.y4m", "chroma": chroma, "range": span}, {"path": "{index}.npy"}]
    out = render.job({"version": 2, "count": 2, "ops": ops, "sinks": sinks}, *flags, **options)
    frames = [planes_of(np.load(out / f"{index}.npy"), maxval, depth, chroma, span == "full") for index in range(2)]
    assert codes_of(out / "a.y4m", depth) == frames[0] + frames[1]
    return out / "a.y4m"


CASES = zip(
    itertools.cycle([[7, 5], [8, 4], [1, 1], [515, 3], [6, 3]]),
    itertools.product([(255, 8), (1023, 10), (65535, 16)], [420, 444, "mono"]),
    itertools.cycle(["limited", "full"]),
    strict=False,
)


@pytest.mark.parametrize(("size", "form", "span"), list(CASES), ids=str)
def test_ffmpeg_reads_the_exact_code_values(render, size, form, span):
    (maxval, depth), chroma = form
    stream = probe(check_clip(render, size, maxval, depth, chroma, span))
    name = ("gray" if chroma == "mono" else f"yuv{chroma}p") + ("" if depth == 8 else f"{depth}le")
    assert (stream["pix_fmt"], stream["color_range"]) == (name, "pc" if span == "full" else "tv")


@pytest.mark.parametrize(
    ("maxval", "chroma", "depth"), [(3, 420, 8), (256, 420, 9), (2000, 444, 12), (16383, 420, 14), (16383, "mono", 16)]
)
def test_any_maxval_takes_the_next_depth_that_has_a_name(render, maxval, chroma, depth):
    check_clip(render, [5, 3], maxval, depth, chroma, "full", env={"RENDER_ISA": "portable"})


@pytest.mark.usefixtures("gpu")
def test_the_gpu_gives_the_same_frames(render):
    check_clip(render, [33, 9], 1023, 10, 420, "limited", "--backend", "cuda")


@pytest.mark.parametrize(
    ("form", "white"), [({"maxval": 1023}, 940), ({"maxval": 1023, "type": "gray"}, 940), ({"type": "bit"}, 235)]
)
def test_limited_black_and_white(render, form, white):
    ops = [
        {"op": "fill", "size": [2, 1], "color": "black"} | form,
        {"op": "rect", "center": [1, 0], "extent": 1, "color": "white"},
    ]
    out = render.job({"ops": ops, "sinks": [{"path": "a.y4m"}]})
    step = white // 235
    assert codes_of(out / "a.y4m", 8 if step == 1 else 10) == [16 * step, white, 128 * step, 128 * step]


def test_rates_and_settings_may_follow_an_axis(render):
    rates = {25: "25/1", 29.97: "2997/100", "30000 / 1001": "30000/1001", 0.5: "1/2"}
    job = {
        "matrix": {"n": [0, 1, 2, 3]},
        "count": 2,
        "params": {"rates": list(rates)},
        "ops": [{"op": "noise", "size": 2}],
    }
    out = render.job(job | {"sinks": [{"path": "{n}.y4m", "fps": "rates[n]"}]})
    assert [probe(out / f"{n}.y4m")["r_frame_rate"] for n in range(4)] == list(rates.values())


def test_standard_output_and_gzip_hold_the_same_stream(render):
    sinks = [{"path": "a.y4m"}, {"path": "a.y4m.gz"}, {"path": "-", "format": "y4m"}]
    job = render.write({"count": 9, "ops": [{"op": "noise", "size": 5}], "sinks": sinks})
    piped = render(job, "--out", "out", encoding=None, errors=None).stdout
    assert (
        piped
        == (render.folder / "out/a.y4m").read_bytes()
        == gzip.decompress((render.folder / "out/a.y4m.gz").read_bytes())
    )


@pytest.mark.parametrize(
    ("op", "sink", "words"),
    [
        ({"size": "4 + index"}, {}, "must agree in size"),
        ({"size": "4 + index"}, {"path": "-", "format": "y4m"}, "must agree in size"),
        ({}, {"fps": "1 + index"}, "must agree"),
        ({"alpha": True}, {}, "cannot hold alpha"),
        ({}, {"fps": 0}, "fps"),
        ({}, {"chroma": 422}, "chroma"),
        ({}, {"path": "{index}.png", "fps": 25}, "fps"),
    ],
)
def test_what_a_video_cannot_hold_is_refused(render, op, sink, words):
    job = {"count": 2, "ops": [{"op": "noise", "size": 4} | op], "sinks": [{"path": "a.y4m"} | sink]}
    done = render(render.write(job), "--out", "out", status=None)
    assert done.returncode in (1, 2) and words in done.stderr
    assert not (render.folder / "out/a.y4m").exists()


CLIP = {"count": 4, "ops": [{"op": "bars", "size": [64, 48]}, {"op": "rect", "center": ["9 * index", 9], "extent": 9}]}


def test_diff_gates_a_video_codec(render):
    original = render.job(CLIP | {"sinks": [{"path": "a.y4m", "chroma": 444}]}) / "a.y4m"
    coded, back = render.folder / "coded.mkv", render.folder / "back.y4m"
    tool("ffmpeg", "-v", "error", "-i", original, "-c:v", "libx264", "-crf", 30, coded)
    tool("ffmpeg", "-v", "error", "-i", coded, back)
    error = np.array(codes_of(original, 8)) - codes_of(back, 8)
    found = json.loads(render("diff", original, back, "--min-psnr", 25, "--json").stdout)
    assert found["images"] == [4, 4] and found["psnr"] == pytest.approx(
        10 * np.log10(255**2 / np.mean(error.reshape(4, -1) ** 2, axis=1).max()), abs=1e-3
    )
    render("diff", original, back, status=1)


def test_diff_sees_every_code_value_of_a_video(render):
    sinks = [{"path": "a.y4m"}, {"path": "full.y4m", "range": "full"}, {"path": "{index}.png"}]
    out = render.job(CLIP | {"ops": [{"op": "noise", "size": [5, 3], "maxval": 1023}], "sinks": sinks})
    data = (out / "a.y4m").read_bytes()
    (out / "b.y4m").write_bytes(data[:-2] + bytes([data[-2] ^ 1, data[-1]]))
    assert (
        "from image 3 on, 1 of 60 pixels differ; the first is 4,2"
        in render("diff", out / "a.y4m", out / "b.y4m", status=1).stdout
    )
    (out / "b.y4m").write_bytes(data[:-1])
    for other, words in (("b.y4m", "cut off"), ("full.y4m", "full-range"), ("0.png", "a still image")):
        assert words in render("diff", out / "a.y4m", out / other, status=2).stderr
    job = {"ops": [{"op": "image", "path": "out/a.y4m"}], "sinks": [{"path": "a.png"}]}
    assert "it is a video" in render(render.write(job), status=2).stderr


@pytest.mark.parametrize(("path", "form"), [("a.y4m", {}), ("a.y4m.gz", {"maxval": 1023})])
def test_a_sheet_shows_frames(render, path, form):
    colors = [[200, 30, 30], [30, 200, 30], [30, 30, 200]]
    job = {"count": 5, "params": {"inks": ["#c81e1e", "#1ec81e", "#1e1ec8"]}, "sinks": [{"path": path}]}
    out = render.job(job | {"ops": [{"op": "fill", "size": 320, "color": "inks[index // 2]"} | form]})
    render("sheet", out, "--count", 3)
    sheet = np.asarray(Image.open(out / "sheet.png")).astype(int)
    assert np.abs(sheet[80, [88, 256, 424]] - colors).max() <= 1


def test_check_finds_frames_that_disagree(render):
    job = {"matrix": {"side": [4, 6]}, "count": 2, "ops": [{"op": "fill", "size": "side"}]}
    render("check", render.write(job | {"sinks": [{"path": "{side}.y4m"}]}))
    done = render("check", render.write(job | {"sinks": [{"path": "a.y4m"}]}), status=2)
    assert "must agree in size" in done.stderr and "item 2" in done.stderr
