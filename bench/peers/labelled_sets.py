"""jobs/words.yaml and jobs/synthetic-shapes.yaml as a user of Pillow and OpenCV would write them, with a process per
core. Pillow draws the text, and OpenCV, which is quicker, does the rest.

usage: labelled_sets.py words|synthetic-shapes INPUTS FOLDER COUNT
"""

import io
import json
import math
import multiprocessing
import os
import sys
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from opencv_sets import png, save
from PIL import Image, ImageDraw, ImageFont

Pixels = NDArray[Any]
Points = list[tuple[float, float]]
Box = tuple[float, float, float, float]
FONTS = Path("/usr/share/fonts/truetype/dejavu")


def noisy(image: Pixels, sigma: float) -> Pixels:
    noise = np.empty(image.shape, np.int16)
    cv2.randn(noise, np.zeros(1), np.full(1, sigma))
    return cv2.add(image, noise, dtype=cv2.CV_8U)


def described(number: int, label: str, shown: Pixels, alone: int, points: Points) -> dict[str, object]:
    area = cv2.countNonZero(shown)
    keypoints = [[x, y, 1] for x, y in points]
    return {
        "id": number,
        "label": label,
        "bbox": cv2.boundingRect(shown),
        "area": area,
        "visible": area / max(alone, 1),
        "keypoints": keypoints,
    }


def word_item(index: int, words: list[str], fonts: list[ImageFont.FreeTypeFont]) -> dict[str, bytes]:
    random = Random(index)
    word, font = random.choice(words), random.choice(fonts)
    width = math.ceil(font.getlength(word)) + 16
    page = Image.new("L", (width, 48))
    ImageDraw.Draw(page).text((8, 35), word, 255, font, "ls")
    upright = np.asarray(page)
    turn = cv2.getRotationMatrix2D((width / 2, 24), random.uniform(-2, 2), 1)
    ink = cv2.warpAffine(upright, turn, (width, 48))
    image = cv2.multiply(noisy(np.full((48, width), 128, np.uint8), 6), cv2.bitwise_not(ink), scale=1 / 255)
    soft: Pixels = cv2.GaussianBlur(image, (0, 0), random.uniform(0.01, 1.2))
    x, y, across, down = cv2.boundingRect(upright)
    corners = (np.array([[x, y, 1], [x + across, y, 1], [x + across, y + down, 1], [x, y + down, 1]]) @ turn.T).tolist()
    shown = (ink >= 128).view(np.uint8)
    found = [described(1, word, shown, cv2.countNonZero(shown), corners)]
    params = {"face": str(font.path), "w": width, "word": word}
    labels = json.dumps({"index": index, "size": [width, 48], "params": params, "objects": found})
    return {"png": png(soft), "json": labels.encode()}


def words(inputs: Path, folder: Path, indices: range) -> tuple[list[str], list[str]]:
    lines = (inputs / "words.txt").read_text().split()
    fonts = [ImageFont.truetype(str(path), 32) for path in sorted(FONTS.glob("*.ttf"))]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for index in indices:
            for ending, content in word_item(index, lines, fonts).items():
                member = tarfile.TarInfo(f"{index:06}.{ending}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return [save(folder / f"words-{indices.start:02}.tar", packed.getvalue())], []


def apart(count: int, draw: Callable[[], Points], *, inside: bool) -> Iterator[Points]:
    boxes: list[Box] = []
    for _ in range(count):
        for _ in range(100):
            points = draw()
            xs, ys = zip(*points, strict=True)
            box = min(xs), min(ys), max(xs), max(ys)
            fits = not inside or (box[0] >= 0 and box[1] >= 0 and box[2] < 640 and box[3] < 480)
            if fits and not any(a < box[2] and box[0] < c and b < box[3] and box[1] < d for a, b, c, d in boxes):
                boxes.append(box)
                yield points
                break


def draw_figure(image: Pixels, mask: Pixels, random: Random, ink: Callable[[], int]) -> list[tuple[str, Points]]:
    def spot() -> tuple[float, float]:
        return random.uniform(60, 580), random.uniform(60, 420)

    def star() -> Points:
        count, radius, (x, y) = random.randrange(3, 6), random.uniform(40, 160), spot()
        turns = [
            ((k + random.uniform(0.2, 0.8)) * math.tau / count, radius * random.uniform(0.4, 1)) for k in range(count)
        ]
        return [(x + reach * math.cos(angle), y + reach * math.sin(angle)) for angle, reach in turns]

    def fill(points: Any, number: int) -> None:  # noqa: ANN401
        corners = np.array([points], np.int32)
        cv2.fillPoly(image, list(corners), ink())
        cv2.fillPoly(mask, list(corners), number)

    kind = random.choice(["line", "polygon", "board"])
    found: list[Points] = []
    if kind == "line":
        for number, ends in enumerate(apart(random.randrange(1, 10), lambda: [spot(), spot()], inside=False), 1):
            start, end = ((round(x), round(y)) for x, y in ends)
            cv2.line(image, start, end, ink(), 6)
            cv2.line(mask, start, end, number, 6)
            found.append(ends)
    elif kind == "polygon":
        for number, corners in enumerate(apart(12, star, inside=True), 1):
            fill(corners, number)
            found.append(corners)
    else:
        side = random.randrange(3, 7)
        to = [
            (x + random.uniform(-60, 60), y + random.uniform(-50, 50))
            for x, y in [(140, 70), (500, 70), (500, 410), (140, 410)]
        ]
        tilt = cv2.getPerspectiveTransform(
            np.array([[0, 0], [side, 0], [side, side], [0, side]], np.float32), np.array(to, np.float32)
        )
        grid = cv2.perspectiveTransform(np.mgrid[: side + 1, : side + 1].T.astype(np.float32), tilt)
        for y, x in np.ndindex(side, side):
            fill(grid[[y, y, y + 1, y + 1], [x, x + 1, x + 1, x]], 1)
        found.append([(x, y) for x, y in grid.reshape(-1, 2).tolist()])
    return [(kind, points) for points in found]


def shapes_item(folder: Path, index: int) -> tuple[str, str]:
    random = Random(index)
    ground = random.randrange(256)

    def ink() -> int:
        return (ground + random.randrange(40, 217)) % 256

    image: Pixels = np.full((480, 640), ground, np.uint8)
    mask = np.zeros((480, 640), np.uint8)
    for x, y, radius in np.random.default_rng(index).integers([640, 480, 20], size=(100, 3)).tolist():
        cv2.circle(image, (x, y), radius, ink(), cv2.FILLED)
    taps = cv2.getGaussianKernel(2 * math.ceil(3 * (sigma := random.uniform(6, 20))) + 1, sigma, cv2.CV_32F)
    image = cv2.sepFilter2D(image, -1, taps, taps, borderType=cv2.BORDER_REPLICATE)
    figures = draw_figure(image, mask, random, ink)
    small = mask[2::4, 2::4]
    found = []
    for number, (label, points) in enumerate(figures, 1):
        shown = (small == number).view(np.uint8)
        moved = [((x + 0.5) / 4 - 0.5, (y + 0.5) / 4 - 0.5) for x, y in points]
        found.append(described(number, label, shown, cv2.countNonZero(shown), moved))
    image = noisy(cv2.resize(image, (160, 120), interpolation=cv2.INTER_AREA), 4)
    labels = json.dumps({"index": index, "size": [160, 120], "params": {"ground": ground}, "objects": found})
    return save(folder / f"{index:05}.png", png(image)), labels + "\n"


def synthetic_shapes(_: Path, folder: Path, indices: range) -> tuple[list[str], list[str]]:
    items = [shapes_item(folder, index) for index in indices]
    return [line for line, _ in items], [labels for _, labels in items]


def main() -> None:
    workload = {"words": words, "synthetic-shapes": synthetic_shapes}[sys.argv[1]]
    inputs, folder, count = Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
    cores = len(os.sched_getaffinity(0))
    cv2.setNumThreads(1)
    ranges = [range(core * count // cores, (core + 1) * count // cores) for core in range(cores)]
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        shares = pool.starmap(workload, [(inputs, folder, indices) for indices in ranges])
    sums = [line for lines, _ in shares for line in lines]
    if workload is synthetic_shapes:
        sums.append(save(folder / "labels.jsonl", "".join(line for _, lines in shares for line in lines).encode()))
    (folder / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
