"""fill, checker, bars, zone-plate and noise."""

from fractions import Fraction
from math import ceil

import numpy as np

from .philox import WORD, philox
from .picture import divide, pair

BLACK, WHITE, GRAY = (0, 0, 0), (100, 100, 100), (75, 75, 75)
HUES = YELLOW, CYAN, GREEN, MAGENTA, RED, BLUE = (
    (75, 75, 0),
    (0, 75, 75),
    (0, 75, 0),
    (75, 0, 75),
    (75, 0, 0),
    (0, 0, 75),
)


def spaced(width, colors):
    return [(k * width, color) for k, color in enumerate(colors)]


# Rows as (top, bars), and bars as (left, percentages), in shares of the image.
BARS = {
    "ebu": [(0, spaced(Fraction(1, 8), [WHITE, *HUES, BLACK]))],
    "smpte": [
        (0, spaced(Fraction(1, 7), [GRAY, *HUES])),
        (Fraction(2, 3), spaced(Fraction(1, 7), [BLUE, BLACK, MAGENTA, BLACK, CYAN, BLACK, GRAY])),
        (
            Fraction(3, 4),
            spaced(Fraction(5, 28), [(0, 13, 30), WHITE, (20, 0, 42), BLACK])
            + [(Fraction(17, 21), (4, 4, 4)), (Fraction(18, 21), BLACK)],
        ),
    ],
}


def fill(picture, op):
    return picture.holding(picture.color(op.get("color", 0)))


def checker(picture, op):
    (x, y), (cell_width, cell_height) = picture.coordinates(), pair(op.get("cell", 8))
    colors = np.array([picture.color(color) for color in op.get("colors", ["black", "white"])])
    return picture.holding(colors[(x // cell_width + y // cell_height) % len(colors)])


def bars(picture, op):
    w, h = picture.size
    percent = np.zeros((h, w, 3), np.int64)
    for top, row in BARS[op.get("kind", "smpte")]:
        for left, color in row:
            percent[ceil(top * h) :, ceil(left * w) :] = color
    return picture.showing(lambda maxval: divide(percent * maxval, 100))


def zone_plate(picture, op):
    (x, y), (w, h) = picture.coordinates(), picture.size
    cx, cy = op.get("center", [(w - 1) / 2, (h - 1) / 2])
    turns = op.get("frequency", 0.5) * ((x - cx) ** 2 + (y - cy) ** 2) / max(w, h)
    light = picture.maxval / 2 * (1 + np.cos(2 * np.pi * (turns % 1)))
    return picture.near(1 - light if picture.type == "bit" else light)


def noise(picture, op):
    x, y = (axis.astype(np.uint64) for axis in picture.coordinates())
    words = philox((x, y, 0 * x, 0 * x), (op["seed"] & WORD, op["seed"] >> 32))
    u = [(word + 0.5) / 2**32 for word in words]
    is_new, is_gaussian = "size" in op, op.get("kind") == "gaussian"
    amount = op.get("amount", picture.maxval / ((8 if is_gaussian else 2) if is_new else 16))
    if is_gaussian:
        waves = [(u[0], np.cos, u[1]), (u[0], np.sin, u[1]), (u[2], np.cos, u[3])]
        changes = [amount * np.sqrt(-2 * np.log(reach)) * wave(2 * np.pi * turn) for reach, wave, turn in waves]
    else:
        changes = [(2 * share - 1) * (amount + 0.5) for share in u[:3]]
    change = np.dstack(changes[:1] if op.get("mono") or picture.type != "rgb" else changes)
    return picture.near((picture.maxval / 2 if is_new else picture.samples) + change)
