"""The font is the product's own drawing, so text is tested by its properties."""

from random import Random

import numpy as np
import pytest
from pixel_cases import masks, pictures

PRINTABLE = [chr(code) for code in range(32, 127)]


def text(words, size, **fields):
    return [{"op": "text", "text": words.replace("{", "{{").replace("}", "}}"), "size": size, "type": "gray"} | fields]


@pytest.fixture
def glyphs(render):
    """Each letter's 6 x 10 cell, with nothing painted around it."""
    cells = {}
    for letter, mask in zip(
        PRINTABLE, masks(render, [text(each, [14, 18], at=[4, 4]) for each in PRINTABLE]), strict=True
    ):
        cells[letter] = mask[4:14, 4:10]
        assert cells[letter].sum() == mask.sum(), letter
    return cells


def test_glyphs_are_distinct_and_never_touch(glyphs):
    assert len({cell.tobytes() for cell in glyphs.values()}) == len(PRINTABLE)
    assert [letter for letter, cell in glyphs.items() if not cell.any()] == [" "]
    assert not any(cell[-1].any() or cell[:, -1].any() for cell in glyphs.values())


def test_glyphs_face_the_right_way(glyphs):
    def middle(letter):
        return np.argwhere(glyphs[letter]).mean(axis=0)

    assert middle("^")[0] < middle("-")[0] < middle("_")[0]
    assert middle("L")[1] < middle("I")[1] < middle("J")[1]


def test_lines_of_text_scale_move_and_clip_exactly(render, glyphs):
    rng = Random(1)
    cases, expected = [], []
    for _ in range(80):
        rows = ["".join(rng.choices(PRINTABLE, k=rng.randint(1, 9))) for _ in range(rng.randint(1, 3))]
        scale, at = (
            rng.choice([1, 2, 3, 7, 0.5, 1.5, 2.25]),
            [rng.randint(-40, 60) / rng.choice([1, 4]) for _ in range(2)],
        )
        dots = np.pad(np.block([[glyphs[letter] for letter in row.ljust(9)] for row in rows]), 1)
        x, y = (
            ((np.arange(side) - start + 0.5) // scale).astype(int) + 1
            for side, start in zip((150, 70), at, strict=True)
        )
        expected.append(dots.take(y, 0, mode="clip").take(x, 1, mode="clip"))
        cases.append(text("\n".join(rows), [150, 70], at=at, scale=scale))
    for case, mask, dots in zip(cases, masks(render, cases), expected, strict=True):
        assert np.array_equal(mask, dots), case


def test_antialiased_text_covers_its_dots(render, glyphs):
    fine = np.kron(np.hstack([glyphs[letter] for letter in "W&g"]), np.ones((5, 5)))
    area = np.pad(fine, ((1, 1), (3, 3))).reshape(13, 4, 24, 4).mean(axis=(1, 3))
    (picture,) = pictures(render, [text("W&g", [24, 13], at=[0.75, 0.25], scale=1.25, antialias=True)])
    assert abs(picture.samples[..., 0] - 255 * area).max() <= 0.5


def test_text_that_looks_like_something_else_is_drawn_as_written(render, glyphs):
    words = ["007", "1e3", "1.50", "true", "null", "index", "1 + 1", "#fff", "'a'", "[1, 2]", " a "]
    for word, mask in zip(words, masks(render, [text(word, [6 * len(word), 10]) for word in words]), strict=True):
        assert np.array_equal(mask, np.hstack([glyphs[letter] for letter in word])), word


def test_a_letter_outside_the_font_is_refused(render):
    job = {"ops": text("café", [30, 10]), "sinks": [{"path": "a.pgm"}]}
    assert "ASCII" in render(render.write(job), status=2).stderr


def test_each_line_is_aligned_alone(render):
    cases = [text("H\nHHH", [40, 20], at=[20, 0], align=align) for align in ("left", "centre", "right")]
    spans = [
        [tuple(np.flatnonzero(mask[top : top + 10].any(axis=0))[[0, -1]]) for top in (0, 10)]
        for mask in masks(render, cases)
    ]
    assert spans == [[(20, 24), (20, 36)], [(18, 22), (12, 28)], [(16, 20), (4, 20)]]


def test_a_transform_moves_turns_and_scales_the_dots_exactly(render):
    def drawn(**fields):
        return text("R2&\ng%", [60, 60], **({"at": [3, 5], "scale": 2} | fields))

    upright, moved, turned, doubled = masks(
        render,
        [
            drawn(),
            drawn(at=[0, 0], transform={"move": [3, 5]}),
            drawn(transform={"angle": 90, "about": [29.5, 29.5]}),
            drawn(at=[0.5, 0.5], scale=1, transform={"scale": 2, "move": [2.5, 4.5]}),
        ],
    )
    assert upright.sum() > 200
    assert np.array_equal(moved, upright)
    assert np.array_equal(turned, np.rot90(upright, -1))
    assert np.array_equal(doubled, upright)
