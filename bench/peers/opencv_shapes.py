"""smooth-leaves.yaml and jobs/corners.yaml as an expert in OpenCV would write them, on one thread.

usage: opencv_shapes.py smooth-leaves|corners FOLDER COUNT
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from opencv_sets import SIDE, png, save

# OpenCV takes coordinates with this many bits of fraction.
SHIFT = 4


def smooth_leaves(folder: Path, count: int) -> list[str]:
    sums = []
    for index in range(count):
        random = np.random.default_rng(index)
        image = np.full((SIDE, SIDE, 3), 128, np.uint8)
        centers = random.integers(0, SIDE << SHIFT, (5000, 2)).tolist()
        radii = (random.uniform(1 / 100**2, 1 / 4**2, 5000) ** -0.5 * 2**SHIFT).astype(int).tolist()
        for center, radius, color in zip(centers, radii, random.integers(0, 256, (5000, 3)).tolist(), strict=True):
            cv2.circle(image, center, radius, color, cv2.FILLED, cv2.LINE_AA, SHIFT)
        sums.append(save(folder / f"{index:06}.png", png(image)))
    return sums


def corners(folder: Path, count: int) -> list[str]:
    width, height, scale = 160, 120, 4
    large = np.empty((height * scale, width * scale), np.uint8)
    noise = np.empty((height, width), np.int16)
    sums, lines = [], []
    for index in range(count):
        random = np.random.default_rng(index)
        first, last = random.integers(0, 90, 2)
        large[:] = np.linspace(first, last, width * scale).astype(np.uint8)
        mask = np.zeros((height, width), np.uint16)
        shapes = []
        for number in range(1, random.integers(3, 6)):
            x, y, radius, a, b, c = random.uniform([128, 120, 48, 0, 60, 60], [512, 360, 120, 360, 120, 120])
            angles = np.radians([a, a + b, a + b + c, a + (b + c + 360) / 2])
            points = np.stack([x + radius * np.cos(angles), y + radius * np.sin(angles)], axis=1)
            color = int(random.integers(120, 256))
            cv2.fillConvexPoly(large, (points * 2**SHIFT).astype(np.int32), (color,), shift=SHIFT)
            cv2.fillConvexPoly(mask, (points * 2**SHIFT / scale).astype(np.int32), (number,), shift=SHIFT)
            shapes.append({"op": "polygon", "points": points.tolist(), "color": color, "label": "quad"})
        blurred = cv2.GaussianBlur(large, (0, 0), random.uniform(1, 4))
        small = cv2.resize(blurred, (width, height), interpolation=cv2.INTER_AREA)
        cv2.randn(noise, np.zeros(1), np.full(1, 4.0))
        for name, image in ((f"{index:05}", cv2.add(small, noise, dtype=cv2.CV_8U)), (f"mask{index:05}", mask)):
            sums.append(save(folder / f"{name}.png", cv2.imencode(".png", image)[1].tobytes()))
        lines.append(json.dumps({"index": index, "shapes": shapes}) + "\n")
    return [*sums, save(folder / "labels.jsonl", "".join(lines).encode())]


def main() -> None:
    cv2.setNumThreads(1)
    folder = Path(sys.argv[2])
    sums = {"smooth-leaves": smooth_leaves, "corners": corners}[sys.argv[1]](folder, int(sys.argv[3]))
    (folder / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
