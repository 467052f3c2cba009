"""The DEFLATE encoder: its speed on the GPU against nvCOMP, and its sizes against zlib."""

import json
import statistics
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench, Failed, execute, workload
from table import Table

BATCH_FRAMES = 128
CUDA_STREAMS_PID = 2


def batch_seconds(trace: Path) -> list[float]:
    """The device time of each batch's encode and gather kernels, in order."""
    events = json.loads(trace.read_text())["traceEvents"]
    spans = sorted((e for e in events if e["ph"] == "X" and e["pid"] == CUDA_STREAMS_PID), key=lambda e: e["ts"])
    encodes = [span["dur"] for span in spans if span["name"].endswith(".ppm.gz")]
    gathers = [span["dur"] for span in spans if span["name"] == "gather"]
    return [(encode + gather) / 1e6 for encode, gather in zip(encodes, gathers, strict=True)]


def our_speed_and_ratio(bench: Bench) -> tuple[float, float]:
    count = 4 * BATCH_FRAMES
    trace = bench.scratch / "trace.json"
    # One thread keeps one batch on the GPU at a time, so no span includes another's kernels.
    command = bench.render(workload("frames"), "cuda", "--threads", 1, "--memory", "16G", "--trace", trace, count=count)
    seconds_per_frame = []
    for _ in range(bench.runs):
        bench.clear()
        execute(command)
        batches = batch_seconds(trace)
        if len(batches) < 3:
            raise Failed(f"{count} frames went in only {len(batches)} batches")
        # The first batch also loads the kernels, so the second, of the same size, stands for it.
        seconds_per_frame.append((batches[1] + sum(batches[1:])) / count)
    files = sorted(bench.out.glob("*.ppm.gz"))[:BATCH_FRAMES]
    frame_nbytes = len(zlib.decompress(files[0].read_bytes(), wbits=31))
    ratio = frame_nbytes / statistics.mean(file.stat().st_size for file in files)
    return frame_nbytes / 1e9 / statistics.median(seconds_per_frame), ratio


def speed(bench: Bench, table: Table) -> None:
    """the encoder alone, on frames.yaml's pixels in device memory; only render's time includes a CRC and packing"""
    table.start("encoder", "GB/s read", "ratio")
    with table.attempt("render") as name:
        table.add(name, *our_speed_and_ratio(bench))
    with table.attempt("nvCOMP Deflate") as name:
        bench.need_gpu()
        tool = bench.tool("nvcomp-deflate")
        bench.clear()
        execute(bench.render(bench.with_sinks("frames", "{path: '{index:05}.ppm'}"), "cpu", count=BATCH_FRAMES))
        lines = execute([tool, bench.runs, *sorted(bench.out.glob("*.ppm"))])[1].splitlines()
        for algorithm in ("1", "2"):
            samples = [[float(word) for word in line.split()[1:]] for line in lines if line.split()[0] == algorithm]
            read, written, seconds = (statistics.median(column) for column in zip(*samples, strict=True))
            table.add(f"{name}, algorithm {algorithm}", read / 1e9 / seconds, read / written)


def png_stream(content: bytes) -> bytes:
    pieces, at = [], 8
    while at < len(content):
        length, kind = struct.unpack_from(">I4s", content, at)
        if kind == b"IDAT":
            pieces.append(content[at + 8 : at + 8 + length])
        at += length + 12
    return b"".join(pieces)


def three_sizes(path: Path) -> tuple[int, int, int]:
    """The file's size, and its size with the same bytes deflated as one stream by zlib at levels 1 and 6."""
    content = path.read_bytes()
    stream, wbits = (png_stream(content), 15) if path.suffix == ".png" else (content, 31)
    raw = zlib.decompress(stream, wbits)

    def size_at(level: int) -> int:
        deflater = zlib.compressobj(level, wbits=wbits)
        return len(content) - len(stream) + len(deflater.compress(raw)) + len(deflater.flush())

    return len(content), size_at(1), size_at(6)


def sizes(bench: Bench, table: Table) -> None:
    """mean bytes of a frame of frames.yaml, against zlib on the same bytes (for PNG, the same filtered rows)"""
    table.start("format", "render", "zlib 1", "zlib 6", "/ zlib 1", "/ zlib 6")
    formats = {
        ".ppm.gz": "{path: 'frame{index}.ppm.gz'}",
        "ASCII .ppm.gz": "{path: 'frame{index}.ppm.gz', ascii: true}",
        ".png": "{path: 'frame{index}.png'}",
    }
    for name, sink in formats.items():
        with table.attempt(name), ThreadPoolExecutor() as pool:
            bench.clear()
            execute(bench.render(bench.with_sinks("frames", sink), "cpu", count=bench.scaled(8)))
            columns = zip(*pool.map(three_sizes, bench.out.glob("frame*")), strict=True)
            ours, level_1, level_6 = (statistics.mean(column) for column in columns)
            table.add(name, ours, level_1, level_6, ours / level_1, ours / level_6)
