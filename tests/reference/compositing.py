"""Alpha and placed pictures, in floats from 0 to 1. An image is rows x columns x (r, g, b, alpha), straight."""

import numpy as np


def premultiplied(image):
    return np.concatenate([image[..., :3] * image[..., 3:], image[..., 3:]], axis=-1)


def straight(image):
    alpha = image[..., 3:]
    return np.concatenate([image[..., :3] / np.where(alpha > 0, alpha, 1), alpha], axis=-1)


def over(top, under, opacity=1.0):
    top = premultiplied(top) * np.asarray(opacity)[..., None]
    return straight(top + premultiplied(under) * (1 - top[..., 3:]))


def filtered(image, down, across):
    """Each matrix has a row of weights for an output row or column."""
    down, across = (weights / weights.sum(axis=1, keepdims=True) for weights in (down, across))
    return straight(np.einsum("ya,abc,xb->yxc", down, premultiplied(image), across, optimize=True))


def gaussian_weights(side, sigma):
    weights = np.zeros((side, side))
    reach = int(np.ceil(4 * sigma))
    for offset in range(-reach, reach + 1):
        weights[np.arange(side), np.clip(np.arange(side) + offset, 0, side - 1)] += np.exp(-(offset**2) / 2 / sigma**2)
    return weights


def area_weights(old, new):
    borders = np.arange(new + 1) * old / new
    pixels = np.arange(old)
    return np.clip(np.minimum(borders[1:, None], pixels + 1) - np.maximum(borders[:-1, None], pixels), 0, None)


def matrix_of(scale=1, angle=0, about=(0, 0), move=(0, 0)):
    """A transform's 3 x 3 matrix."""
    cosine, sine = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    matrix = np.eye(3)
    matrix[:2, :2] = np.array([[cosine, -sine], [sine, cosine]]) * np.broadcast_to(scale, 2)
    matrix[:2, 2] = np.add(about, move) - matrix[:2, :2] @ about
    return matrix


def mapped(matrix, points):
    lifted = np.concatenate([points, np.ones_like(np.asarray(points, float)[..., :1])], axis=-1) @ np.transpose(matrix)
    return lifted[..., :2] / lifted[..., 2:]


def placed(picture, matrix, size, tiles=False):
    """The picture seen through a tent as wide as a pixel's step in it, and where each pixel's centre falls."""
    inverse = np.linalg.inv(matrix)
    pixels = np.stack(np.meshgrid(np.arange(size[0]), np.arange(size[1])), axis=-1).astype(float)
    spots = mapped(inverse, pixels)
    steps = np.stack([(mapped(inverse, pixels + 1e-5 * step) - spots) / 1e-5 for step in np.eye(2)])
    reaches = np.maximum(np.linalg.norm(steps, axis=0), 1)
    source = premultiplied(picture)
    result = np.zeros((size[1], size[0], 4))
    for y, x in np.ndindex(*result.shape[:2]):
        axes = []
        for spot, reach, side in zip(spots[y, x], reaches[y, x], picture.shape[1::-1], strict=True):
            taps = np.arange(np.ceil(spot - reach), np.floor(spot + reach) + 1).astype(int)
            weights = reach - abs(taps - spot)
            axes.append((taps % side if tiles else np.clip(taps, 0, side - 1), weights / weights.sum()))
        (columns, across), (rows, down) = axes
        result[y, x] = np.einsum("a,abc,b->c", down, source[np.ix_(rows, columns)], across)
    return straight(result), spots
