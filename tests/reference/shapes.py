"""Painting of lines, rects, ellipses and polygons."""

from dataclasses import replace

import numpy as np

from . import areas, lines
from .picture import mix


def is_thin_line(op):
    return op["op"] == "line" and op.get("width", 1) == 1 and not op.get("antialias")


def thin_line(op, size, threads=np.inf):
    hit = np.zeros(size[::-1], bool)
    for step, x, y in getattr(lines, op.get("algorithm", "midpoint"))(op["from"], op["to"], size):
        hit[y, x] = step < threads
    return hit


def cover(op, size):
    """Each pixel's share inside a closed shape, and how far the product may be from that."""
    inside = areas.area(op)
    if op.get("antialias"):
        return areas.coverage(inside, size), 1 / 16
    hit = areas.centres(inside, size)
    if op["op"] == "ellipse" and op.get("angle", 0) % 90:
        margin = 1e-3  # doubles decide about a centre on the edge
    elif op["op"] in ("rect", "polygon") and "width" in op:
        margin = 2  # the rules leave open how the corners of an outline's parts are rounded
    else:
        return hit, 0
    nearby = [areas.centres(inside, size, (dx, dy)) for dx in (-margin, margin) for dy in (-margin, margin)]
    return hit, np.any(nearby != hit, axis=0)


def shape(picture, op, threads=np.inf):
    share, doubt = (thin_line(op, picture.size, threads), 0) if is_thin_line(op) else cover(op, picture.size)
    color, opacity = picture.color(op.get("color", picture.maxval)), op.get("opacity", 1)
    samples = mix(picture.samples, color, opacity, (share * 8192).astype(np.int64)[..., None])
    slack = np.ceil(np.atleast_3d(doubt) * opacity * abs(color - picture.samples))
    place = picture.shape_count + 1
    instances = np.where((share >= 0.5) & (opacity > 0), place, picture.instances)
    return replace(picture, samples=samples, slack=picture.slack + slack, instances=instances, shape_count=place)
