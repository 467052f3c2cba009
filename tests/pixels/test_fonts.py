"""Text in TTF and OTF fonts: outlines against FreeType's rasteriser, and layout against Pillow's."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, features
from pixel_cases import pictures

from conftest import manifest, snapshot

freetype = pytest.importorskip("freetype")
DEJAVU = Path("/usr/share/fonts/truetype/dejavu")
SANS, SERIF = DEJAVU / "DejaVuSans.ttf", DEJAVU / "DejaVuSerif-Bold.ttf"
pytestmark = pytest.mark.skipif(not SANS.exists(), reason="no fonts-dejavu-core")


def text(words, font=SANS, **fields):
    start = {"op": "text", "size": [200, 64], "type": "gray", "antialias": True, "height": 32, "at": [9.5, 43.5]}
    return [start | {"text": words, "font": str(font)} | fields]


def job(words, **fields):
    return {"version": 2, "ops": text(words, **fields), "sinks": [{"path": "a.pgm"}]}


def cubic_font(path):
    """An OTF file, whose outlines are CFF's cubic curves."""
    builder = pytest.importorskip("fontTools.fontBuilder").FontBuilder(1000, isTTF=False)
    pen = pytest.importorskip("fontTools.pens.t2CharStringPen").T2CharStringPen(800, None)
    empty = pen.getCharString()
    pen.moveTo((400, -150))
    pen.curveTo((1000, 300), (700, 1000), (400, 550))
    pen.curveTo((100, 1000), (-200, 300), (400, -150))
    pen.closePath()
    pen.moveTo((400, 100))
    pen.curveTo((100, 450), (700, 450), (400, 100))
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "heart"])
    builder.setupCharacterMap({ord("♥"): "heart"})
    builder.setupCFF("Heart", {}, {".notdef": empty, "heart": pen.getCharString()}, {})
    builder.setupHorizontalMetrics({".notdef": (800, 0), "heart": (800, 0)})
    builder.setupHorizontalHeader(ascent=900, descent=-200)
    builder.save(path)
    return path


def by_freetype(font, letter, height, zoom):
    """The glyph with its origin on the pixel corner (10, 44)."""
    face = freetype.Face(str(font))
    face.set_char_size(round(height * zoom * 64))
    face.load_char(letter, freetype.FT_LOAD_NO_HINTING | freetype.FT_LOAD_NO_BITMAP | freetype.FT_LOAD_RENDER)
    glyph, page = face.glyph, Image.new("L", (64 * zoom, 64 * zoom))
    bitmap = Image.frombytes("L", (glyph.bitmap.width, glyph.bitmap.rows), bytes(glyph.bitmap.buffer))
    page.paste(bitmap, (10 * zoom + glyph.bitmap_left, 44 * zoom - glyph.bitmap_top))
    return np.array(page.reduce(zoom), int)


def test_glyphs_agree_with_freetypes_rasteriser(render):
    glyphs = [(font, letter, height) for font in (SANS, SERIF) for letter in "g&@ÅßЖΩ" for height in (11, 37.5)]
    glyphs += [(cubic_font(render.folder / "heart.otf"), "♥", height) for height in (9, 45)]
    drawn = pictures(render, [text(letter, font, height=height, size=64) for font, letter, height in glyphs])
    for glyph, picture in zip(glyphs, drawn, strict=True):
        ours = picture.samples[..., 0]
        assert ours.max() > 150, glyph
        # Its curves may be 1/16 pixel off, as ours may, so the closer check has it draw larger.
        assert abs(ours - by_freetype(*glyph, zoom=1)).max() <= 28, glyph
        assert abs(ours - by_freetype(*glyph, zoom=4)).max() <= 20, glyph


@pytest.mark.skipif(not features.check("raqm"), reason="Pillow cannot shape text")
def test_kerning_ligatures_marks_and_directions_agree_with_pillow(render):
    words = ["AVATAR To", "office", "é x̣̂", "שלום 123", "ab שלום cd", "مرحبا 12", "αβγ AV где"]  # noqa: RUF001
    placed = [(word, "left", 10) for word in words] + [("Wave", "center", 100), ("Wave", "right", 190)]
    drawn = pictures(render, [text(word, align=align, at=[x - 0.5, 43.5]) for word, align, x in placed])
    zoom = 16
    font = ImageFont.truetype(str(SANS), 32 * zoom)
    for (word, align, x), picture in zip(placed, drawn, strict=True):
        page = Image.new("L", (200 * zoom, 64 * zoom))
        anchor = {"left": "ls", "center": "ms", "right": "rs"}[align]
        ImageDraw.Draw(page).text((x * zoom, 44 * zoom), word, 255, font, anchor)
        assert abs(picture.samples[..., 0] - np.array(page.reduce(zoom), int)).max() <= 48, word


def test_lines_are_spaced_by_the_font_and_aligned_each_alone(render):
    face = freetype.Face(str(SANS))
    step = face.height * 16 / face.units_per_EM
    lines = [("one\r\n\nand three", 14), ("one", 14), ("and three", 14 + 2 * step)]
    both, *alone = pictures(render, [text(words, height=16, align="right", at=[150, y]) for words, y in lines])
    assert abs(both.samples - alone[0].samples - alone[1].samples).max() <= 1
    assert alone[1].samples.any()


def test_a_changed_font_is_drawn_again(render):
    shutil.copy(SANS, render.folder / "face.ttf")
    before = snapshot(render.job(job("Ag", font="face.ttf")))
    again = render("job.yaml", "--out", "out", "--json")
    assert json.loads(again.stdout)["written"] == 0
    shutil.copy(SERIF, render.folder / "face.ttf")
    after = snapshot(render.job(job("Ag", font="face.ttf")))
    assert after["a.pgm"] != before["a.pgm"]
    assert after["a.pgm"] == snapshot(render.job(job("Ag", font=SERIF), out="clean"))["a.pgm"]


@pytest.mark.parametrize(
    ("words", "fields", "message"),
    [
        ("a漢b", {}, "has no glyph for '漢' (U+6F22), in 'a漢b'"),
        ("a\tb", {}, "(U+0009)"),
        ("a", {"font": "none.ttf"}, "none.ttf"),
        ("a", {"font": "job.yaml"}, "job.yaml' is not a TTF or OTF font"),
        ("a", {"font": "empty.ttf"}, "empty.ttf' is not a TTF or OTF font"),
        ("a", {"font": "short.ttf"}, "short.ttf' is cut short"),
        ("a", {"font": "headless.ttf"}, "headless.ttf' is damaged"),
        ("a", {"scale": 2}, "size a font with height"),
        ("a" * 100001, {}, "over the limit of 100000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(render, words, fields, message):
    whole = SANS.read_bytes()
    for name, content in {"empty": b"", "short": whole[:-9000], "headless": whole.replace(b"head", b"heat", 1)}.items():
        (render.folder / f"{name}.ttf").write_bytes(content)
    errors = render(render.write(job(words, **fields)), status=2).stderr
    assert message in errors
    assert "job.yaml:1:" in errors


def test_text_width_fills_in_names_as_text_does(render):
    widths = {"n": 7, "face": "Sans", "filled": f"text_width('No. {{n:03}}', '{DEJAVU}/DejaVu{{face}}.ttf', 32)"}
    widths["typed"] = f"text_width('No. 007', '{SANS}', 32)"
    params = manifest(render.job(job("a") | {"params": widths}))[1][0]["params"]
    advance = ImageFont.truetype(str(SANS), 2048).getlength("No. 007") / 64
    assert params["filled"] == params["typed"] == pytest.approx(advance, abs=0.5)


def test_only_a_typed_baseline_of_0_gets_a_warning(render):
    assert "above the image" in render("check", render.write(job("a", at=[3, 0]))).stderr
    assert "above the image" not in render("check", render.write(job("a", at=[3, "randrange(1)"]))).stderr
