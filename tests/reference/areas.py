"""Closed shapes. An area is a function that tells which points are inside, given arrays of x and y in 1/256 pixel."""

import math

import numpy as np

from .picture import pair, rounded

UNIT = 256


def snap(value):
    return rounded(value * UNIT)


def turn(x, y, degrees):
    """Clockwise on the screen. Rational sines are exact."""
    sines = (math.sin(math.radians((degrees + lead) % 360)) for lead in (0, 90))
    sin, cos = (round(2 * sine) / 2 if abs(2 * sine - round(2 * sine)) < 1e-12 else sine for sine in sines)
    return x * cos - y * sin, x * sin + y * cos


def around(center, offsets):
    return [(center[0] + x, center[1] + y) for x, y in offsets]


def polygon(points):
    """Non-zero winding, counted over the edges at or left of a point; an edge holds its top end only."""
    corners = [(snap(x), snap(y)) for x, y in points]
    is_far = np.abs(corners).max() > 2**29

    def inside(x, y):
        winding = np.zeros(np.broadcast(x, y).shape, np.int8 if len(corners) < 128 else np.int64)
        x, y = (x.astype(object), y.astype(object)) if is_far else (x, y)
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
            (x0, y0), (x1, y1) = (start, end) if start[1] < end[1] else (end, start)
            crosses = (y0 <= y) & (y < y1) & ((x - x0) * (y1 - y0) >= (y - y0) * (x1 - x0))
            winding += crosses if start[1] < end[1] else -crosses.astype(np.int8)
        return winding != 0

    return inside


def ellipse(center, radii, angle):
    (cx, cy), (a, b) = map(snap, center), map(snap, radii)

    def inside(x, y):
        if min(a, b) <= 0:
            return np.zeros(np.broadcast(x, y).shape, bool)
        u, v = turn(x + 1e-5 - cx, y - cy, -angle)  # a hair to the right
        return (u / a) ** 2 + (v / b) ** 2 < 1

    return inside


def band(start, end, half, overhang):
    """The corners of a rectangle along a segment."""
    start, end = np.array(start, float), np.array(end, float)
    along = (end - start) / math.dist(start, end) if (start != end).any() else np.array([1.0, 0.0])
    across, beyond = np.array([-along[1], along[0]]) * half, along * overhang
    return [start - beyond + across, end + beyond + across, end + beyond - across, start - beyond - across]


def mitre(before, corner, after, half):
    """The wedge outside a corner, between the bands of its two sides."""
    into, out = (corner - before) / math.dist(before, corner), (after - corner) / math.dist(corner, after)
    side = half if into[0] * out[1] - into[1] * out[0] >= 0 else -half
    first, second = (corner + side * np.array([way[1], -way[0]]) for way in (into, out))
    cosine = math.sqrt(max(0, 1 + into @ out) / 2)
    if cosine < 1 / 4:
        return [corner, first, second]
    return [corner, first, first + into * half * math.sqrt(max(0, 1 - cosine**2)) / cosine, second]


def outline(points, width):
    points = [np.array([snap(x), snap(y)]) / UNIT for x, y in points]
    points = [point for k, point in enumerate(points) if (point != points[k - 1]).any()]
    parts = [band(points[k - 1], point, width / 2, 0) for k, point in enumerate(points)]
    parts += [mitre(points[k - 2], points[k - 1], point, width / 2) for k, point in enumerate(points)]
    return lambda x, y: np.any([polygon(part)(x, y) for part in parts], axis=0)


def corners_of(op):
    angle = op.get("angle", 0)
    if "points" in op:
        return op["points"]
    if op["op"] == "rect":
        w, h = (side / 2 for side in pair(op["extent"]))
        return around(op["center"], [turn(x, y, angle) for x, y in [(-w, -h), (w, -h), (w, h), (-w, h)]])
    return around(op["center"], [turn(0, -op["radius"], angle + 360 * k / op["sides"]) for k in range(op["sides"])])


def area(op):
    width = op.get("width")
    if op["op"] == "line":
        half = op.get("width", 1) / 2
        return polygon(band(op["from"], op["to"], half, half))
    if op["op"] == "ellipse":

        def grown(by):
            return ellipse(op["center"], [radius + by for radius in pair(op["radius"])], op.get("angle", 0))

        return grown(0) if width is None else lambda x, y: grown(width / 2)(x, y) & ~grown(-width / 2)(x, y)
    return polygon(corners_of(op)) if width is None else outline(corners_of(op), width)


def centres(inside, size, shift=(0, 0)):
    """Which pixels have their centre, moved by `shift` units, inside."""
    return inside(np.arange(size[0])[None] * UNIT + shift[0], np.arange(size[1])[:, None] * UNIT + shift[1])


def coverage(inside, size):
    """Each pixel's share inside, from 32 x 32 points; an edge puts it off by about 1/64 at most."""
    x, y = (np.arange(side * 32) * 8 + 4 - UNIT // 2 for side in size)
    return inside(x[None], y[:, None]).reshape(size[1], 32, size[0], 32).mean(axis=(1, 3))
