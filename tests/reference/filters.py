"""blend, blur, resize and convert."""

import math
from dataclasses import replace

import numpy as np

from .picture import divide, luma, mix, pair

BLEND_MODES = {
    "normal": lambda a, b, top: b,
    "add": lambda a, b, top: np.minimum(a + b, top),
    "subtract": lambda a, b, top: np.maximum(a - b, 0),
    "multiply": lambda a, b, top: divide(a * b, top),
    "screen": lambda a, b, top: top - divide((top - a) * (top - b), top),
    "darken": lambda a, b, top: np.minimum(a, b),
    "lighten": lambda a, b, top: np.maximum(a, b),
    "difference": lambda a, b, top: abs(a - b),
}


def blend(under, over, op):
    combined = BLEND_MODES[op.get("mode", "normal")](under.samples, over.samples, under.maxval)
    return replace(
        under.holding(mix(under.samples, combined, op.get("opacity", 1))),
        instances=np.where(over.instances, over.instances + under.shape_count, under.instances),
        shape_count=under.shape_count + over.shape_count,
    )


def apply_weights(samples, across, down):
    """Both are matrices of new places by old ones."""
    return np.einsum("ij,jkc->ikc", down, np.einsum("ij,kjc->kic", across, samples))


def blur(picture, op):
    """The real Gaussian, with the error that 16-bit weights and one rounding between the passes can cause."""
    if op["sigma"] == 0:
        return picture
    reach = math.ceil(4 * op["sigma"])
    offsets = np.arange(-reach, reach + 1)
    bell = np.exp(-0.5 * (offsets / op["sigma"]) ** 2)

    def weights(side):
        rows = [np.bincount(np.clip(place + offsets, 0, side - 1), bell, side) for place in range(side)]
        return np.array(rows) / bell.sum()

    error = 0.5 / (65535 // picture.maxval) + len(bell) * picture.maxval / 65536
    values = apply_weights(picture.samples, *map(weights, picture.size))
    return picture.near(values, min(error, 0.5) if picture.maxval <= 255 else error)


def resize_weights(kind, old, new):
    """Whole weights; every row has the same sum."""
    target, source = np.arange(new)[:, None], np.arange(old)[None]
    if kind == "nearest":
        return (source == (2 * target + 1) * old // (2 * new)).astype(np.int64)
    if kind == "box":
        return np.maximum(
            0, np.minimum((target + 1) * old, (source + 1) * new) - np.maximum(target * old, source * new)
        )
    centre = np.clip((2 * target + 1) * old - new, 0, 2 * new * (old - 1))
    return np.maximum(0, 2 * new - abs(centre - 2 * new * source))


def resize(picture, op):
    def scaled(samples, kind):
        across, down = (resize_weights(kind, *sides) for sides in zip(picture.size, pair(op["to"]), strict=True))
        return divide(apply_weights(samples, across, down), across[0].sum() * down[0].sum())

    instances = np.broadcast_to(picture.instances, picture.size[::-1])[..., None]
    samples = scaled(picture.samples, op.get("filter", "box"))
    return replace(picture, samples=samples, slack=0, instances=scaled(instances, "nearest")[..., 0])


def convert(picture, op):
    kind = op.get("type", picture.type)
    maxval = 1 if kind == "bit" else op.get("maxval", 255 if picture.type == "bit" else picture.maxval)
    light = 1 - picture.samples if picture.type == "bit" else picture.samples
    rgb = np.broadcast_to(light, (*light.shape[:2], 3))
    if kind == "bit":
        samples = (2 * luma(rgb) < picture.maxval).astype(np.int64)
    else:
        samples = divide(rgb * maxval, picture.maxval)
        samples = luma(samples) if kind == "gray" else samples
    return replace(picture, type=kind, maxval=maxval, samples=np.atleast_3d(samples), slack=0)
