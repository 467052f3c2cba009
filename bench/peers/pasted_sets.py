"""jobs/cut-and-paste.yaml and jobs/textured-leaves.yaml as an OpenCV user would write them, with a process per core.

usage: pasted_sets.py cut-and-paste|textured-leaves INPUTS FOLDER COUNT

Each process decodes every input once, and keeps it.
"""

import functools
import json
import multiprocessing
import os
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from opencv_sets import png, save

Pixels = NDArray[Any]
Annotation = dict[str, object]
CLASSES = ["bolt", "nut", "washer"]
WIDTH, HEIGHT = 640, 480


@functools.cache
def read(path: Path) -> Pixels:
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert image is not None, path
    return image


@functools.cache
def read_premultiplied(path: Path) -> Pixels:
    return cv2.cvtColor(read(path), cv2.COLOR_RGBA2mRGBA)


def covering(picture: Pixels) -> Pixels:
    height, width, _ = picture.shape
    scale = max(WIDTH / width, HEIGHT / height)
    left, top = round((width - WIDTH / scale) / 2), round((height - HEIGHT / scale) / 2)
    return cv2.resize(picture[top : height - top, left : width - left], (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def shared_area(a: tuple[float, ...], b: tuple[float, ...]) -> float:
    return max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))


def place(parts: list[Path], random: np.random.Generator, boxes: list[tuple[float, ...]]) -> tuple[Path, Pixels] | None:
    """Finds a free spot, adds its box, and returns the part's file and its premultiplied pixels in that box."""
    for _ in range(100):
        path = parts[random.integers(len(parts))]
        x, y, scale, angle = random.uniform([0, 0, 0.3, -30], [WIDTH, HEIGHT, 1, 30]).tolist()
        height, width = (round(side * scale) for side in read(path).shape[:2])
        across, down = cv2.boundingRect(cv2.boxPoints(((0, 0), (width, height), angle)))[2:]
        box = (round(x - across / 2), round(y - down / 2), round(x - across / 2) + across, round(y - down / 2) + down)
        if shared_area(box, (0, 0, WIDTH, HEIGHT)) < 0.75 * across * down or any(
            shared_area(box, other) > 0.5 * min(across * down, shared_area(other, other)) for other in boxes
        ):
            continue
        boxes.append(box)
        small = cv2.resize(read_premultiplied(path), (width, height), interpolation=cv2.INTER_AREA)
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), -angle, 1)
        shift = np.array([[0, 0, (across - width) / 2], [0, 0, (down - height) / 2]])
        return path, cv2.warpAffine(small, turn + shift, (across, down))
    return None


def run_lengths(shown: Pixels, left: int, top: int) -> list[int]:
    """COCO's counts, down the columns of the whole image."""
    columns = np.zeros((shown.shape[1], HEIGHT), bool)
    columns[:, top : top + shown.shape[0]] = shown.T
    changes = np.flatnonzero(np.diff(columns.ravel(), prepend=False, append=False)) + left * HEIGHT
    counts: list[int] = np.diff(changes, prepend=0, append=WIDTH * HEIGHT).tolist()
    return counts


def detection_item(
    folder: Path, index: int, grounds: list[Path], parts: list[Path]
) -> tuple[list[str], list[Annotation]]:
    random = np.random.default_rng(index)
    image = covering(read(grounds[random.integers(len(grounds))]))
    mask = np.zeros((HEIGHT, WIDTH), np.uint16)
    boxes: list[tuple[float, ...]] = []
    drawn = []
    for path, sprite in filter(None, (place(parts, random, boxes) for _ in range(random.integers(3, 9)))):
        left, top = (int(edge) for edge in boxes[-1][:2])
        sprite = sprite[max(-top, 0) : HEIGHT - top, max(-left, 0) : WIDTH - left]
        left, top = max(left, 0), max(top, 0)
        spot = np.s_[top : top + sprite.shape[0], left : left + sprite.shape[1]]
        clear = cv2.cvtColor(255 - sprite[..., 3], cv2.COLOR_GRAY2RGB)
        image[spot] = cv2.add(cv2.multiply(image[spot], clear, scale=1 / 255), cv2.cvtColor(sprite, cv2.COLOR_RGBA2RGB))
        solid = sprite[..., 3] >= 128
        mask[spot][solid] = len(boxes)
        drawn.append((CLASSES.index(path.parent.name), spot, left, top, np.count_nonzero(solid)))
    if random.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 2))
    lines = ""
    annotations: list[Annotation] = []
    for number, (kind, spot, left, top, whole) in enumerate(drawn, 1):
        shown = mask[spot] == number
        area = int(np.count_nonzero(shown))
        if area > 0.1 * whole:
            x, y, width, height = cv2.boundingRect(shown.view(np.uint8))
            x, y = x + left, y + top
            lines += f"{kind} {(x + width / 2) / WIDTH} {(y + height / 2) / HEIGHT} {width / WIDTH} {height / HEIGHT}\n"
            outline = {"size": [HEIGHT, WIDTH], "counts": run_lengths(shown, left, top)}
            annotations.append(
                {
                    "image_id": index,
                    "category_id": kind + 1,
                    "bbox": [x, y, width, height],
                    "area": area,
                    "segmentation": outline,
                }
            )
    contents = {"png": png(image), "mask.png": cv2.imencode(".png", mask)[1].tobytes(), "txt": lines.encode()}
    return [save(folder / f"{index:05}.{ending}", content) for ending, content in contents.items()], annotations


def cut_and_paste(inputs: Path, folder: Path, indices: range) -> tuple[list[str], str]:
    grounds, parts = sorted(inputs.glob("backgrounds/*")), sorted(inputs.glob("objects/*/*.png"))
    items = [detection_item(folder, index, grounds, parts) for index in indices]
    return [line for sums, _ in items for line in sums], json.dumps([one for _, some in items for one in some])[1:-1]


def textured_leaves(inputs: Path, folder: Path, indices: range) -> tuple[list[str], str]:
    side, count, margin = 256, 3000, 101
    # Tiled beforehand, and drawn on a canvas with a margin, so that no leaf needs clipping.
    pictures = [read(path) for path in sorted(inputs.glob("textures/*.png"))]
    cloths = [np.tile(one, (2 * margin // one.shape[0] + 1, 2 * margin // one.shape[1] + 1, 1)) for one in pictures]
    sums = []
    for index in indices:
        random = np.random.default_rng(index)
        image = np.zeros((side + 2 * margin, side + 2 * margin, 3), np.uint8)
        radii = (random.uniform(1 / 100**2, 1 / 6**2, count) ** -0.5).round().astype(int).tolist()
        draws = random.integers(
            [margin, margin, 0, 0, 0], [margin + side, margin + side, len(cloths), 2, 90], (count, 5)
        )
        for radius, (x, y, cloth, is_disc, angle) in zip(radii, draws.tolist(), strict=True):
            span = 2 * radius + 1
            stencil = np.zeros((span, span), np.uint8)
            if is_disc:
                cv2.circle(stencil, (radius, radius), radius, 1, cv2.FILLED)
            else:
                corners = cv2.boxPoints(((radius, radius), (1.4 * radius, 1.4 * radius), angle))
                cv2.fillConvexPoly(stencil, corners.astype(np.int32), 1)
            cv2.copyTo(
                cloths[cloth][:span, :span], stencil, image[y - radius : y + radius + 1, x - radius : x + radius + 1]
            )
        sums.append(save(folder / f"{index:04}.png", png(image[margin:-margin, margin:-margin])))
    return sums, ""


def main() -> None:
    workload = {"cut-and-paste": cut_and_paste, "textured-leaves": textured_leaves}[sys.argv[1]]
    inputs, folder, count = Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
    cores = len(os.sched_getaffinity(0))
    cv2.setNumThreads(1)
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        shares = pool.starmap(workload, [(inputs, folder, range(core, count, cores)) for core in range(cores)])
    sums = [line for lines, _ in shares for line in lines]
    if workload is cut_and_paste:
        images = [
            {"id": index, "file_name": f"{index:05}.png", "width": WIDTH, "height": HEIGHT} for index in range(count)
        ]
        annotations = ", ".join(filter(None, (text for _, text in shares)))
        sums.append(
            save(folder / "train.json", f'{{"images": {json.dumps(images)}, "annotations": [{annotations}]}}'.encode())
        )
    (folder / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
