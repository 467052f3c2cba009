"""Runs a list of ops whose fields are plain values."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from . import filters, gradients, patterns, shapes
from .launches import reach
from .netpbm import read_netpbm
from .picture import Picture, pair

OPS = {
    "gradient": gradients.gradient,
    "fill": patterns.fill,
    "checker": patterns.checker,
    "bars": patterns.bars,
    "zone-plate": patterns.zone_plate,
    "noise": patterns.noise,
    "line": shapes.shape,
    "rect": shapes.shape,
    "ellipse": shapes.shape,
    "polygon": shapes.shape,
    "blur": filters.blur,
    "resize": filters.resize,
    "convert": filters.convert,
}


def launched(before, after, launch):
    """Pixels beyond a launch keep their input; where the op changes the image's form, they are 0."""
    (x, y), (across, down) = after.coordinates(), reach(launch)
    is_same_form = (before.type, before.maxval, before.size) == (after.type, after.maxval, after.size)
    reached = (x < across) & (y < down)
    return replace(after, samples=np.where(reached[..., None], after.samples, before.samples if is_same_form else 0))


def draw(ops, folder="."):
    """The last op's image. Inputs must come first, and `image` reads plain netpbm files from `folder`."""
    by_id, picture = {}, None
    for op in ops:
        if "size" in op:
            picture = Picture.blank(pair(op["size"]), op.get("type", "rgb"), op.get("maxval", 255))
        before = by_id[op["input"]] if "input" in op else picture
        if op["op"] == "image":
            picture = read_netpbm(Path(folder) / op["path"])
        elif op["op"] == "blend":
            before, over = (by_id[name] for name in op["inputs"])
            picture = filters.blend(before, over, op)
        elif "launch" in op and shapes.is_thin_line(op):
            across, down = reach(op["launch"])
            picture = shapes.shape(before, op, across * down)
        else:
            picture = OPS[op["op"]](before, op)
        if "launch" in op and not shapes.is_thin_line(op):
            picture = launched(before, picture, op["launch"])
        by_id[op.get("id")] = picture
    return picture
