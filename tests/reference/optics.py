"""warp and transfer curves, on the floats of reference.compositing."""

import numpy as np

from .compositing import mapped, premultiplied, straight


def srgb_encoded(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def srgb_decoded(code):
    return np.where(code <= 0.04045, code / 12.92, ((code + 0.055) / 1.055) ** 2.4)


def distorted(points, focal, center, k1=0, k2=0, k3=0, p1=0, p2=0):
    x, y = np.moveaxis((np.asarray(points) - center) / focal, -1, 0)
    r2 = x * x + y * y
    gain = np.polyval([k3, k2, k1, 1], r2)
    moved = [x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), y * gain + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y]
    return np.stack(moved, axis=-1) * focal + center


def undistorted(points, lens):
    """By small steps against the miss, which is slow but needs no derivative. For lenses that do not fold."""
    guess = points.copy()
    for _ in range(100):
        guess -= 0.5 * (distorted(guess, **lens) - points)
    assert abs(distorted(guess, **lens) - points).max() < 1e-8
    return guess


def spots_on_input(matrix, size, lens=None):
    pixels = np.stack(np.meshgrid(np.arange(size[0]), np.arange(size[1])), axis=-1).astype(float)
    return mapped(np.linalg.inv(matrix), undistorted(pixels, lens) if lens else pixels)


def warped(image, spots, outside):
    """`outside` is clamp, wrap or a colour."""
    height, width, _ = image.shape
    x, y = np.moveaxis(spots, -1, 0)
    source, total = premultiplied(image), 0
    for column in (np.floor(x), np.floor(x) + 1):
        for row in (np.floor(y), np.floor(y) + 1):
            i, j = column.astype(int), row.astype(int)
            taps = (
                source[j % height, i % width]
                if outside == "wrap"
                else source[j.clip(0, height - 1), i.clip(0, width - 1)]
            )
            if not isinstance(outside, str):
                taps[(i < 0) | (i >= width) | (j < 0) | (j >= height)] = premultiplied(np.array(outside, float))
            total = total + taps * ((1 - abs(x - column)) * (1 - abs(y - row)))[..., None]
    return straight(total)
