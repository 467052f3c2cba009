"""Objects, from the rules in docs/labels.md: every object keeps a whole layer of its own."""

from dataclasses import dataclass, field, replace

import numpy as np

from . import areas, shapes
from .picture import pair


@dataclass(frozen=True)
class Layers:
    top: np.ndarray  # at each pixel: an object's id, half more than the id before a piece of scenery, or 0
    alone: dict = field(default_factory=dict)  # by id, its pixels with nothing on top
    keypoints: dict = field(default_factory=dict)  # by id, each as x, y and whether it is on the image


def is_on(layers, x, y):
    height, width = layers.top.shape
    return -0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5


def pixels_of(op, size):
    return shapes.thin_line(op, size) if shapes.is_thin_line(op) else shapes.cover(op, size)[0] >= 0.5


def keypoints_of(op):
    if "keypoints" in op:
        return op["keypoints"]
    if op["op"] == "group":
        return [point for member in op["ops"] for point in keypoints_of(member)]
    if op["op"] == "line":
        return [op["from"], op["to"]]
    return [op["center"]] if op["op"] == "ellipse" else areas.corners_of(op)


def paint(layers, op, labels):
    size = layers.top.shape[::-1]
    members = op.get("ops", [op])
    if "label" in op:
        labels.append(op["label"])
        hit = np.any([pixels_of(each, size) & (each.get("opacity", 1) > 0) for each in members], axis=0)
        points = [(x, y, is_on(layers, x, y)) for x, y in keypoints_of(op)]
        number = len(labels)
        return Layers(
            np.where(hit, number, layers.top), layers.alone | {number: hit}, layers.keypoints | {number: points}
        )
    if op["op"] == "group":
        for member in members:
            layers = paint(layers, member, labels)
        return layers
    hides = pixels_of(op, size) & (op.get("opacity", 1) >= 0.5) & bool(labels)
    return replace(layers, top=np.where(hides, len(labels) + 0.5, layers.top))


def resize(layers, to):
    (height, width), (across, down) = layers.top.shape, pair(to)
    nearest = np.ix_(
        (2 * np.arange(down) + 1) * height // (2 * down), (2 * np.arange(across) + 1) * width // (2 * across)
    )
    return Layers(
        layers.top[nearest],
        {number: hit[nearest] for number, hit in layers.alone.items()},
        {
            number: [((x + 0.5) * across / width - 0.5, (y + 0.5) * down / height - 0.5, on) for x, y, on in points]
            for number, points in layers.keypoints.items()
        },
    )


def blend(under, over, op):
    opacity = op.get("opacity", 1)
    scenery_hides = op.get("mode", "normal") == "normal" and opacity >= 0.5
    shows = (over.top > 0) & (opacity > 0) & (scenery_hides | (over.top % 1 == 0))
    alone = {n: under.alone.get(n, False) | over.alone.get(n, False) for n in under.alone | over.alone}
    return Layers(np.where(shows, over.top, under.top), alone, under.keypoints | over.keypoints)


def describe(layers, number, label):
    rows, columns = np.nonzero(layers.top == number)
    height, width = layers.top.shape

    def is_seen(x, y, on):
        return (
            on and len(rows) > 0 and layers.top[min(int(y + 0.5), height - 1), min(int(x + 0.5), width - 1)] <= number
        )

    return {
        "id": number,
        "label": label,
        "bbox": [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1] if len(rows) else [0] * 4,
        "area": len(rows),
        "visible": len(rows) / layers.alone[number].sum() if len(rows) else 0,
        "keypoints": [[x, y, int(is_seen(x, y, on))] for x, y, on in layers.keypoints[number]],
    }


def find_objects(ops):
    """The last op's mask and list of objects. A blend's first input must come first in `ops`."""
    by_id, layers, labels = {}, None, []
    for op in ops:
        layers = Layers(np.zeros(pair(op["size"])[::-1])) if "size" in op else by_id.get(op.get("input", ""), layers)
        if op["op"] == "resize":
            layers = resize(layers, op["to"])
        elif op["op"] == "blend":
            layers = blend(*(by_id[name] for name in op["inputs"]), op)
        elif op["op"] in ("line", "rect", "ellipse", "polygon", "group"):
            layers = paint(layers, op, labels)
        by_id[op.get("id")] = layers
    mask = np.where(layers.top % 1 == 0, layers.top, 0).astype(int)
    return mask, [describe(layers, number, label) for number, label in enumerate(labels, 1)]
