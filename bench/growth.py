"""Time and memory as an image or a set grows."""

import statistics

from harness import Bench, workload
from table import Table


def giant(bench: Bench, table: Table) -> None:
    """one image, 65,536 wide; device memory is less that of an empty CUDA program"""
    height = bench.scaled(65536)
    table.start("program", "rows", "seconds", "resident MiB", "device MiB")
    for backend in ("cpu", "cuda"):
        with table.attempt(f"render, {backend}") as name:
            command = bench.render(workload("giant"), backend, h=height)
            samples = []
            for _ in range(bench.runs):
                bench.clear()
                samples.append(bench.time_and_resident_mib(command))
            device_mib = None
            if backend == "cuda":
                bench.clear()
                device_mib = bench.peak_device_mib(command) - bench.peak_device_mib([bench.tool("empty-cuda"), 400])
            seconds, resident_mib = zip(*samples, strict=True)
            table.add(name, height, statistics.median(seconds), max(resident_mib), device_mib)


def scaling(bench: Bench, table: Table) -> None:
    """frames.yaml at 256 x 256 with 20 lines, on the CPU, and a second run over the intact files"""
    table.start("items", "seconds", "us/item", "resident MiB", "again, s", "again, MiB", "again / first")
    for count in (bench.scaled(10_000), bench.scaled(100_000)):
        with table.attempt(f"{count:,}") as name:
            command = bench.render(workload("frames"), "cpu", count=count, w=256, h=256, lines=20)
            samples = []
            for _ in range(bench.runs):
                bench.clear()
                samples.append(bench.time_and_resident_mib(command) + bench.time_and_resident_mib(command))
            first, mib, again, again_mib = (statistics.median(column) for column in zip(*samples, strict=True))
            table.add(name, first, 1e6 * first / count, mib, again, again_mib, again / first)
