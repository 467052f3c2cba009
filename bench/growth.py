"""Time and memory as an image or a set grows."""

import json
import statistics

from harness import Bench, Command, execute, workload
from table import Table


def device_mib_over_empty(bench: Bench, command: Command) -> int:
    bench.clear()
    return bench.peak_device_mib(command) - bench.peak_device_mib([bench.tool("empty-cuda"), 400])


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
            device_mib = device_mib_over_empty(bench, command) if backend == "cuda" else None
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


def forecast(bench: Bench, table: Table) -> None:
    """what `render plan` says of a run, beside the run; a GPU's memory is less that of an empty CUDA program"""
    table.start("job", "said, s", "took, s", "said, MiB", "took, MiB")
    counts = {"frames": 2000, "dataset": 50_000, "leaves": 10_000, "ascii": 100, "blur": 100}
    for backend, times in (("cpu", 1), ("cuda", 10)):
        for name, count in counts.items():
            with table.attempt(f"{name}, {backend}") as title:
                size = bench.scaled(count * times)
                command = bench.render(workload(name), backend, count=size)
                flags = ["--backend", backend, "--format", "json", "--set", f"count={size}"]
                said = json.loads(execute([bench.program, "plan", workload(name), *flags])[1])
                bench.clear()
                seconds, mib = bench.time_and_resident_mib(command)
                if backend == "cuda":
                    mib = device_mib_over_empty(bench, command)
                table.add(title, said["seconds"], seconds, said["peak_memory"] / 2**20, mib)
