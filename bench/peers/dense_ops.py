"""Patterns and filters as an expert in OpenCV and NumPy would write them, on one thread.

usage: dense_ops.py WORKLOAD FOLDER COUNT [NAME=VALUE...]

The names are the params of the job in bench/jobs. What no item changes is worked out once, and arrays are reused.
"""

import hashlib
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
Maker = Callable[[int], Image]

PARAMS = dict(word.split("=") for word in sys.argv[4:])
WIDTH, HEIGHT, MAXVAL = int(PARAMS.get("w", 1920)), int(PARAMS.get("h", 1080)), int(PARAMS.get("maxval", 255))
GRAY = PARAMS.get("type") == "gray"
SAMPLE: Any = np.uint8 if MAXVAL < 256 else np.uint16
SHAPE = (HEIGHT, WIDTH) if GRAY else (HEIGHT, WIDTH, 3)
CELL = 37


def in_type(colors: Image) -> Image:
    return np.asarray(np.rint(colors @ [0.299, 0.587, 0.114] if GRAY else colors), SAMPLE)


def checker() -> Maker:
    image = np.empty(SHAPE, SAMPLE)
    turns = (np.arange(WIDTH) // CELL + np.arange(2)[:, None]) % 2

    def make(index: int) -> Image:
        rows = in_type(np.array([[index % 256, 40, 90], [200, 180, 20]])).take(turns, axis=0)
        for top in range(0, HEIGHT, CELL):
            image[top : top + CELL] = rows[top // CELL % 2]
        return image

    return make


def noise() -> Maker:
    board, out = checker(), np.empty(SHAPE, SAMPLE)
    offsets = np.empty(SHAPE, np.int16)
    depth = cv2.CV_8U if MAXVAL < 256 else cv2.CV_16U

    def make(index: int) -> Image:
        cv2.randn(offsets.reshape(HEIGHT, -1), np.zeros(1), np.full(1, float(PARAMS.get("amount", 8))))
        return cv2.add(board(index), offsets, out, dtype=depth)

    return make


def blur(separable: bool) -> Maker:
    board, out = checker(), np.empty(SHAPE, SAMPLE)
    sigma = float(PARAMS.get("sigma", 2))
    side = 2 * math.ceil(4 * sigma) + 1
    kernel = cv2.getGaussianKernel(side, sigma, cv2.CV_32F)
    if separable:
        return lambda index: cv2.sepFilter2D(board(index), -1, kernel, kernel, out, borderType=cv2.BORDER_REPLICATE)
    return lambda index: cv2.GaussianBlur(board(index), (side, side), sigma, out, borderType=cv2.BORDER_REPLICATE)


def shrink() -> Maker:
    board = checker()
    size = int(PARAMS.get("to_w", WIDTH // 4)), int(PARAMS.get("to_h", HEIGHT // 4))
    out = np.empty((size[1], size[0], *SHAPE[2:]), SAMPLE)
    ways = {"box": cv2.INTER_AREA, "bilinear": cv2.INTER_LINEAR, "nearest": cv2.INTER_NEAREST_EXACT}
    return lambda index: cv2.resize(board(index), size, out, interpolation=ways[PARAMS.get("filter", "box")])


def warp() -> Maker:
    board, out = checker(), np.empty(SHAPE, SAMPLE)

    def make(index: int) -> Image:
        matrix = np.array([[1.02, 0.08, index % 10 - 40], [-0.05, 1.04, 30], [0.00002, 0.00003, 1]])
        return cv2.warpPerspective(board(index), matrix, (WIDTH, HEIGHT), out)

    return make


def rings() -> Maker:
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    squares = ((x - (WIDTH - 1) / 2) ** 2 + (y - (HEIGHT - 1) / 2) ** 2).astype(np.float32)
    wave, gray, out = np.empty_like(squares), np.empty(SHAPE[:2], SAMPLE), np.empty(SHAPE, SAMPLE)

    def make(index: int) -> Image:
        np.multiply(squares, 2 * math.pi * (0.5 - index % 100 / 1000) / max(WIDTH, HEIGHT), out=wave)
        np.multiply(np.cos(wave, out=wave), MAXVAL / 2, out=wave)
        np.add(wave, MAXVAL / 2 + 0.5, out=gray, casting="unsafe")
        return gray if GRAY else cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB, out)

    return make


def radial() -> Maker:
    first, last = in_type(np.array([[0, 0, 128], [255, 165, 0]]) * MAXVAL / 255).reshape(2, -1).tolist()
    down = (np.arange(HEIGHT, dtype=np.float32)[:, None] - HEIGHT / 2) / 1100
    share, scaled = np.empty((2, HEIGHT, WIDTH), np.float32)
    planes, out = np.empty((len(first), HEIGHT, WIDTH), SAMPLE), np.empty(SHAPE, SAMPLE)

    def make(index: int) -> Image:
        across = (np.arange(WIDTH, dtype=np.float32) - (WIDTH / 2 + index % 100)) / 1100
        np.sqrt(np.add(across * across, down * down, out=share), out=share)
        np.clip(share, 0, 1, out=share)
        for plane, start, end in zip(planes, first, last, strict=True):
            np.add(np.multiply(share, end - start, out=scaled), start + 0.5, out=plane, casting="unsafe")
        return cv2.merge(list(planes), out)

    return make


WORKLOADS: dict[str, Callable[[], Maker]] = {
    "noise": noise,
    "GaussianBlur": lambda: blur(separable=False),
    "sepFilter2D": lambda: blur(separable=True),
    "shrink": shrink,
    "warp": warp,
    "rings": rings,
    "radial": radial,
}


def save(path: Path, image: Image) -> str:
    """Writes netpbm, and returns the file's line of SHA256SUMS."""
    header = b"P%d\n%d %d\n%d\n" % (5 if GRAY else 6, image.shape[1], image.shape[0], MAXVAL)
    samples = image.astype(image.dtype.newbyteorder(">"), copy=False).data
    digest = hashlib.sha256(header)
    digest.update(samples)
    with path.open("wb") as file:
        file.write(header)
        file.write(samples)
    return f"{digest.hexdigest()}  {path.name}\n"


def main() -> None:
    cv2.setNumThreads(1)
    make, folder, count = WORKLOADS[sys.argv[1]](), Path(sys.argv[2]), int(sys.argv[3])
    sums = [save(folder / f"{index:05}.pnm", make(index)) for index in range(count)]
    (folder / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
