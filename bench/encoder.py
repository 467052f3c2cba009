"""The DEFLATE encoder: its speed against nvCOMP and igzip, and its sizes against libpng and zlib."""

import json
import shutil
import statistics
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench, Failed, Missing, execute, workload
from one_thread import cpu_seconds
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


def in_version(bench: Bench, job: Path, version: int) -> Path:
    return bench.write_job(f"version: {version}\n" + job.read_text().replace("version: 2\n", ""))


def our_speed_and_ratio(bench: Bench, version: int) -> tuple[float, float]:
    count = 4 * BATCH_FRAMES
    trace = bench.scratch / "trace.json"
    # One thread keeps one batch on the GPU at a time, so no span includes another's kernels.
    job = in_version(bench, workload("frames"), version)
    command = bench.render(job, "cuda", "--threads", 1, "--memory", "16G", "--trace", trace, count=count)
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
    for version in (1, 2):
        with table.attempt(f"render, encoder {version}") as name:
            table.add(name, *our_speed_and_ratio(bench, version))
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


def gpu_runs(bench: Bench, table: Table) -> None:
    """frames.yaml to files on the GPU, with each encoder"""
    table.start("encoder", "items", "items/s")
    count = bench.scaled(20_000)
    for version in (1, 2):
        with table.attempt(f"encoder {version}") as name:
            command = bench.render(in_version(bench, workload("frames"), version), "cuda", count=count)
            table.add(name, count, count / bench.time(command).seconds)


def cpu_speed(bench: Bench, table: Table) -> None:
    """both encoders on one CPU thread; render's time includes the hash and the write, and on frames the drawing"""
    table.start("image and encoder", "ms an item", "bytes")
    execute(bench.render(workload("photo"), "cpu"))
    photo = (bench.out / "photo.ppm").rename(bench.scratch / "photo.ppm")
    copies = bench.scratch / "copies.yaml"
    copies.write_text("count: 1\nops: [{op: image, path: photo.ppm}]\nsinks: [{path: '{index}.png'}]\n")
    for name, source, full_count in (("frames", workload("frames"), 200), ("photo", copies, 60)):
        for version in (1, 2):
            with table.attempt(f"{name}, encoder {version}") as title:
                job, count = in_version(bench, source, version), bench.scaled(full_count)
                start, whole = (
                    cpu_seconds(bench, bench.render(job, "cpu", "--threads", 1, count=items))
                    for items in (2, 2 + count)
                )
                table.add(title, 1e3 * (whole - start) / count, bench.clear() // (2 + count))
    with table.attempt("photo, igzip level 1 on Paeth rows") as title:
        seconds, nbytes = execute([bench.tool("igzip-paeth"), photo])[1].split()
        table.add(title, 1e3 * float(seconds), int(nbytes))


def libpng_nbytes(ppm: Path) -> int:
    return len(subprocess.run(["pnmtopng", "-force", "-compression=6", ppm], capture_output=True, check=True).stdout)


def zlib_nbytes(ppm: Path) -> int:
    deflater = zlib.compressobj(6, wbits=31)
    return len(deflater.compress(ppm.read_bytes()) + deflater.flush())


def sizes(bench: Bench, table: Table) -> None:
    """the files of sizes.yaml, over libpng and zlib at level 6"""
    table.start(
        "image", "libpng, bytes", "encoder 1", "encoder 2", "% of raw", "zlib, bytes", "1, as gzip", "2, as gzip"
    )
    with table.attempt("sizes.yaml"), ThreadPoolExecutor() as pool:
        if not shutil.which("pnmtopng"):
            raise Missing("no netpbm")
        ours: dict[tuple[int, str], int] = {}
        for version, extension in ((1, "png"), (2, "png"), (1, "ppm.gz"), (2, "ppm.gz"), (2, "ppm")):
            bench.clear()
            execute(bench.render(in_version(bench, workload("sizes"), version), "cpu", ext=extension))
            ours |= {(version, path.name): path.stat().st_size for path in bench.out.iterdir()}
        ppms = sorted(bench.out.glob("*.ppm"))
        for ppm, png, gz in zip(ppms, pool.map(libpng_nbytes, ppms), pool.map(zlib_nbytes, ppms), strict=True):
            pngs, gzs = ([ours[version, f"{ppm.stem}.{end}"] for version in (1, 2)] for end in ("png", "ppm.gz"))
            share = 100 * pngs[1] / ppm.stat().st_size
            table.add(ppm.stem, png, pngs[0] / png, pngs[1] / png, share, gz, gzs[0] / gz, gzs[1] / gz)
