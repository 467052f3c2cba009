"""The star and the Gabor patch as an expert in NumPy or ffmpeg would write them, on one thread.

usage: formula_charts.py CHART:WAY FOLDER COUNT, where WAY is float64, float32 or geq

Each item is worked out whole, as ours is, but rows and columns are broadcast and arrays are reused.
"""

import hashlib
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 1920, 1080
GEQ = {
    "star": "128+127.5*sin(72*atan2(Y-539.5,X-959.5)+N*PI/180)",
    "gabor": "st(0,X-959.5);st(1,Y-539.5);"
    "128+127.5*sin((9*(0.8*ld(0)+0.6*ld(1))+N)*PI/180)*exp(-(ld(0)*ld(0)+ld(1)*ld(1))/128000)",
}


def by_numpy(chart: str, kind: str, count: int) -> Iterator[bytes | memoryview]:
    u = np.arange(WIDTH, dtype=kind) - 959.5
    v = np.arange(HEIGHT, dtype=kind)[:, None] - 539.5
    wave, fade = np.empty((2, HEIGHT, WIDTH), kind)
    image = np.empty((HEIGHT, WIDTH), np.uint8)
    for index in range(count):
        if chart == "star":
            np.multiply(np.arctan2(v, u, out=wave), 72, out=wave)
            np.sin(np.add(wave, math.radians(index), out=wave), out=wave)
        else:
            np.sin(np.add(math.radians(7.2) * u, math.radians(5.4) * v + math.radians(index), out=wave), out=wave)
            np.exp(np.add(u * u / -128000, v * v / -128000, out=fade), out=fade)
            np.multiply(wave, fade, out=wave)
        np.add(np.multiply(wave, 127.5, out=wave), 128, out=image, casting="unsafe")
        yield image.data


def by_geq(chart: str, count: int) -> Iterator[bytes | memoryview]:
    graph = f"nullsrc={WIDTH}x{HEIGHT},format=gray,geq='{GEQ[chart]}'"
    command = ["ffmpeg", "-v", "error", "-filter_complex_threads", "1", "-filter_complex", graph]
    command += ["-frames:v", str(count), "-f", "rawvideo", "-"]
    frames = subprocess.run(command, capture_output=True, check=True).stdout
    for index in range(count):
        yield memoryview(frames)[index * WIDTH * HEIGHT : (index + 1) * WIDTH * HEIGHT]


def main() -> None:
    (chart, way), folder, count = sys.argv[1].split(":"), Path(sys.argv[2]), int(sys.argv[3])
    header = b"P5\n%d %d\n255\n" % (WIDTH, HEIGHT)
    sums = []
    for index, samples in enumerate(by_geq(chart, count) if way == "geq" else by_numpy(chart, way, count)):
        digest = hashlib.sha256(header)
        digest.update(samples)
        with (folder / f"{index:05}.pgm").open("wb") as file:
            file.writelines([header, samples])
        sums.append(f"{digest.hexdigest()}  {index:05}.pgm\n")
    (folder / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
