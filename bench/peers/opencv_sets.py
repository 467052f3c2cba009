"""The benchmark's workloads as an OpenCV user would write them, with a process per core.

usage: opencv_sets.py frames|dataset|leaves FOLDER COUNT
"""

import hashlib
import io
import json
import multiprocessing
import os
import sys
import tarfile
import zlib
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
SIDE = 256


def save(path: Path, content: bytes) -> str:
    """Returns the file's line of SHA256SUMS."""
    path.write_bytes(content)
    return f"{hashlib.sha256(content).hexdigest()}  {path.name}\n"


def png(image: Image) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def draw_lines(image: Image, random: np.random.Generator, count: int) -> list[list[int]]:
    height, width, _ = image.shape
    lines: list[list[int]] = random.integers(0, [width, height, width, height, 256, 256, 256], (count, 7)).tolist()
    for x0, y0, x1, y1, *color in lines:
        cv2.line(image, (x0, y0), (x1, y1), color)
    return lines


def frames(folder: Path, indices: range) -> list[str]:
    width, height = 1920, 1080
    y, x = np.ogrid[:height, :width]
    sky = np.empty((height, width, 3), np.uint8)
    sky[..., 0], sky[..., 1], sky[..., 2] = y * 255 // height, (height - y) * 255 // height, x * 255 // width
    sums = []
    for index in indices:
        image = sky.copy()
        draw_lines(image, np.random.default_rng(index), 200)
        gzip = zlib.compressobj(1, wbits=31)
        content = gzip.compress(b"P6\n%d %d\n255\n" % (width, height)) + gzip.compress(image.data) + gzip.flush()
        sums.append(save(folder / f"frame_{index:05}.ppm.gz", content))
    return sums


def lined_image(index: int) -> tuple[Image, list[list[int]]]:
    random = np.random.default_rng(index)
    first, last = random.integers(0, 256, (2, 3))
    ramp = np.linspace(first, last, 2 * SIDE - 1).round().astype(np.uint8)
    # Each row of a diagonal gradient is the row above, moved by one pixel.
    image = np.lib.stride_tricks.as_strided(ramp, (SIDE, SIDE, 3), (3, 3, 1)).copy()
    return image, draw_lines(image, random, 20)


def labelled_image(index: int) -> dict[str, bytes]:
    image, lines = lined_image(index)
    style = {"op": "line", "id": "strokes", "algorithm": "midpoint", "width": 1, "opacity": 1, "antialias": False}
    shapes = [style | {"from": line[:2], "to": line[2:4], "color": line[4:]} for line in lines]
    labels = {"index": index, "params": {"side": SIDE}, "shapes": shapes}
    return {f"{index:07}.png": png(image), f"{index:07}.json": json.dumps(labels).encode()}


def dataset(folder: Path, indices: range) -> list[str]:
    """Each process writes a shard of its own, so that none waits for another."""
    shard = io.BytesIO()
    with tarfile.open(fileobj=shard, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for index in indices:
            for name, content in labelled_image(index).items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return [save(folder / f"train-{indices.start:04}.tar", shard.getvalue())]


def leaves_image(index: int) -> Image:
    count = 5000
    random = np.random.default_rng(index)
    image = np.full((SIDE, SIDE, 3), 128, np.uint8)
    # Whole-pixel centres and radii keep OpenCV on its quickest path for discs.
    centers = random.integers(0, SIDE, (count, 2)).tolist()
    radii = (random.uniform(1 / 100**2, 1 / 4**2, count) ** -0.5).round().astype(int).tolist()
    colors = random.integers(0, 256, (count, 3)).tolist()
    for center, radius, color in zip(centers, radii, colors, strict=True):
        cv2.circle(image, center, radius, color, cv2.FILLED)
    return image


def leaves(folder: Path, indices: range) -> list[str]:
    return [save(folder / f"{index:06}.png", png(leaves_image(index))) for index in indices]


def main() -> None:
    workload = {"frames": frames, "dataset": dataset, "leaves": leaves}[sys.argv[1]]
    folder, count = Path(sys.argv[2]), int(sys.argv[3])
    cores = len(os.sched_getaffinity(0))
    cv2.setNumThreads(1)
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        shares = pool.starmap(workload, [(folder, range(core, count, cores)) for core in range(cores)])
    (folder / "SHA256SUMS").write_text("".join(line for share in shares for line in share))


if __name__ == "__main__":
    main()
