"""The gradient op."""

import math
from bisect import bisect_right
from fractions import Fraction

import numpy as np

from .picture import divide, exact, rounded


def gradient(picture, op):
    kind = op.get("kind", "linear" if "colors" in op else "axes")
    return {"axes": axes, "linear": linear, "radial": radial, "corners": corners}[kind](picture, op)


def axes(picture, _):
    (x, y), (w, h) = picture.coordinates(), picture.size
    return picture.showing(lambda top: np.dstack([y * top // h, (h - y) * top // h, x * top // w]))


def ramp(picture, op):
    """The exact colour as a function of t."""
    colors = [picture.color(color).tolist() for color in op.get("colors", ["black", "white"])]
    even = [Fraction(k, len(colors) - 1) for k in range(len(colors))]
    stops = [exact(stop) for stop in op.get("stops", even)]

    def color_at(t):
        after = bisect_right(stops, t)
        if after in (0, len(stops)):
            return colors[0] if after == 0 else colors[-1]
        share = (t - stops[after - 1]) / (stops[after] - stops[after - 1])
        return [a + (b - a) * share for a, b in zip(colors[after - 1], colors[after], strict=True)]

    return color_at


def linear(picture, op):
    (w, h), color_at = picture.size, ramp(picture, op)
    (sx, sy), (ex, ey) = map(exact, op.get("from", [0, 0])), map(exact, op.get("to", [0, h - 1]))
    dx, dy = ex - sx, ey - sy
    length_squared = dx * dx + dy * dy or 1

    def pixel(x, y):
        return [rounded(value) for value in color_at(((x - sx) * dx + (y - sy) * dy) / length_squared)]

    return picture.holding([[pixel(x, y) for x in range(w)] for y in range(h)])


def radial(picture, op):
    (w, h), color_at = picture.size, ramp(picture, op)
    cx, cy = map(exact, op.get("center", [(w - 1) / 2, (h - 1) / 2]))
    farthest = max((x - cx) ** 2 + (y - cy) ** 2 for x in (0, w - 1) for y in (0, h - 1))
    radius_squared = exact(op["radius"]) ** 2 if "radius" in op else farthest or 1

    def pixel(x, y):
        # Exact where the root is rational, and otherwise too fine to cross a half.
        square = ((x - cx) ** 2 + (y - cy) ** 2) / radius_squared
        t = Fraction(math.isqrt(square.numerator * square.denominator << 128), square.denominator << 64)
        return [rounded(value) for value in color_at(t)]

    return picture.holding([[pixel(x, y) for x in range(w)] for y in range(h)])


def corners(picture, op):
    x, y = (axis[..., None] for axis in picture.coordinates())
    w, h = (max(side - 1, 1) for side in picture.size)
    a, b, c, d = map(picture.color, op["colors"])
    return picture.holding(divide((a * (w - x) + b * x) * (h - y) + (c * (w - x) + d * x) * y, w * h))
