"""Whole-process time against the peers. The counts suit 16 cores and an H100."""

from collections.abc import Callable
from functools import partial

from harness import BENCH, Bench, Command, Timing, workload
from table import Table

# A name, how many items, and the command that makes so many.
Runner = tuple[str, int, Callable[[int], Command]]


def race(bench: Bench, table: Table, peer: Runner | None, *runners: Runner) -> None:
    """The peer's start, as Python's imports, is taken off its time: it would weigh more here than in a long run."""
    table.start("program", "items", "seconds", "items/s", "GB/s written", "x first row")

    def add(name: str, count: int, timing: Timing, peer_rate: float | None) -> None:
        rate = count / timing.seconds
        table.add(
            name, count, timing.seconds, rate, timing.nbytes / 1e9 / timing.seconds, peer_rate and rate / peer_rate
        )

    peer_rate = None
    if peer:
        name, full_count, command = peer
        with table.attempt(name):
            count = bench.scaled(full_count)
            whole, start = bench.time(command(count)), bench.time(command(0))
            # A count cut down too far leaves mostly noise.
            if start.seconds < whole.seconds / 2:
                peer_rate = count / (whole.seconds - start.seconds)
                add(f"{name}, less start", count, Timing(whole.seconds - start.seconds, whole.nbytes), peer_rate)
            add(name, count, whole, peer_rate)
    for name, full_count, command in runners:
        with table.attempt(name):
            count = bench.scaled(full_count)
            add(name, count, bench.time(command(count)), peer_rate)


def ours(bench: Bench, name: str, **counts: int) -> list[Runner]:
    def command(backend: str, count: int) -> Command:
        return bench.render(workload(name), backend, count=count)

    return [(f"render, {backend}", count, partial(command, backend)) for backend, count in counts.items()]


def demo(bench: Bench, table: Table) -> None:
    """jobs/demo.yaml, and what CUDA's start alone costs"""
    job = BENCH.parent / "jobs" / "demo.yaml"
    # So short a run varies more, and costs little to repeat.
    runs = 3 * bench.runs
    table.start("program", "ms", "ms over empty")
    with table.attempt("render, cpu") as name:
        table.add(name, 1e3 * bench.time(bench.render(job, "cpu"), runs).seconds, None)
    empty_ms = None
    with table.attempt("empty CUDA program") as name:
        bench.need_gpu()
        empty_ms = 1e3 * bench.time([bench.tool("empty-cuda")], runs).seconds
        table.add(name, empty_ms, None)
    with table.attempt("render, cuda") as name:
        ms = 1e3 * bench.time(bench.render(job, "cuda"), runs).seconds
        table.add(name, ms, empty_ms and ms - empty_ms)


def p3(bench: Bench, table: Table) -> None:
    """1080p gradients as P3; render also hashes them"""
    # The width is an expression of the index so that no work is shared between the items.
    job = bench.write_job(
        "count: 1\nops: [{op: gradient, size: [1920 + 0 * index, 1080]}]\n"
        "sinks: [{path: '{index:05}.ppm', ascii: true, layout: rows}]\n"
    )
    race(
        bench,
        table,
        ("fprintf loop, one thread", 6, lambda count: [bench.tool("fprintf-p3"), bench.out, count]),
        ("render, cpu, one thread", 24, lambda count: bench.render(job, "cpu", "--threads", 1, count=count)),
        ("render, cpu", 128, lambda count: bench.render(job, "cpu", count=count)),
    )


def frames(bench: Bench, table: Table) -> None:
    """1080p frames as .ppm.gz"""
    race(
        bench,
        table,
        ("OpenCV + zlib level 1", 512, partial(bench.opencv, "frames")),
        ("pamgradient, ppmdraw, gzip -1", 128, bench.netpbm),
        *ours(bench, "frames", cpu=4000, cuda=20_000, auto=20_000),
    )


def ascii_frames(bench: Bench, table: Table) -> None:
    """1080p frames as P3"""
    race(bench, table, None, *ours(bench, "ascii", cpu=400, cuda=1000, auto=1000))


def dataset(bench: Bench, table: Table) -> None:
    """small PNGs and their labels in tar shards"""
    peer = ("OpenCV", 16_000, partial(bench.opencv, "dataset"))
    race(bench, table, peer, *ours(bench, "dataset", cpu=80_000, cuda=500_000, auto=500_000))


def leaves(bench: Bench, table: Table) -> None:
    """5,000 discs an image"""
    peer = ("OpenCV", 1600, partial(bench.opencv, "leaves"))
    race(bench, table, peer, *ours(bench, "leaves", cpu=6000, cuda=20_000, auto=20_000))


def auto(bench: Bench, table: Table) -> None:
    """--backend auto against both back ends, on either side of where the GPU repays its start"""
    table.start("job", "items", "cpu s", "cuda s", "auto s", "auto / best")
    for name, full_count in (("frames", 100), ("frames", 800), ("frames", 2400), ("dataset", 10_000), ("leaves", 1200)):
        with table.attempt(name):
            bench.need_gpu()
            count = bench.scaled(full_count)
            cpu, cuda, chosen = (
                bench.time(bench.render(workload(name), backend, count=count)).seconds
                for backend in ("cpu", "cuda", "auto")
            )
            table.add(name, count, cpu, cuda, chosen, chosen / min(cpu, cuda))
