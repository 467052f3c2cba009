"""Formulas into GPU arrays, beside eager PyTorch, and beside the same doubles compiled by nvcc."""

import itertools
import math
import time
from collections.abc import Callable
from typing import Any

from arrays import import_modules
from harness import BENCH, Bench, Failed, need_module, workload
from table import Table

WIDTH, HEIGHT = 1920, 1080
BATCH_SIZES = (64, 256)
CHARTS = ("star", "gabor")


def gigapixels(torch: Any, bench: Bench, size: int, make_batch: Callable[[], object]) -> float:
    """A second."""
    make_batch()
    torch.cuda.synchronize()
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < bench.scale:
        make_batch()
        torch.cuda.synchronize()
        count += size
    return count * WIDTH * HEIGHT / (time.perf_counter() - start) / 1e9


def eager(torch: Any, chart: str, size: int) -> Callable[[], object]:
    """Each item is worked out whole, as ours is, but rows and columns are broadcast and tensors are reused."""
    u = (torch.arange(WIDTH, device="cuda") - 959.5).expand(size, 1, WIDTH)
    v = (torch.arange(HEIGHT, device="cuda") - 539.5)[:, None]
    phase = torch.deg2rad(torch.arange(size, device="cuda"))[:, None, None]
    wave, fade = torch.empty(2, size, HEIGHT, WIDTH, device="cuda")

    def make_batch() -> object:
        if chart == "star":
            torch.add(phase, torch.atan2(v, u, out=wave), alpha=72, out=wave).sin_()
        else:
            torch.add(math.radians(7.2) * u + phase, math.radians(5.4) * v, out=wave).sin_()
            wave.mul_(torch.add(u * u / -128000, v * v / -128000, out=fade).exp_())
        return torch.add(128, wave, alpha=127.5, out=wave).to(torch.uint8)

    return make_batch


def compiled(torch: Any, chart: str, ours: Any) -> Callable[[], object]:
    need_module("cupy")
    import cupy

    source = (BENCH / "peers" / "compiled_charts.cu").read_text()
    kernel = cupy.RawKernel(source, chart, (f"-I{BENCH.parent}", "--fmad=false"), backend="nvcc")
    images = torch.empty_like(ours)

    def make_batch() -> object:
        return kernel((WIDTH // 32, HEIGHT // 8, len(images)), (32, 8), (cupy.from_dlpack(images),))

    make_batch()
    torch.cuda.synchronize()
    if not torch.equal(images, ours):
        raise Failed(f"the compiled {chart} has other pixels")
    return make_batch


def add_row(bench: Bench, table: Table, chart: str, size: int, peer: str) -> None:
    bench.need_gpu()
    torch, renderset = import_modules(bench)
    job = renderset.load(workload(chart))

    def make_batch() -> object:
        return torch.from_dlpack(job.batch(range(size), device="cuda")["image"])

    ours = gigapixels(torch, bench, size, make_batch)
    theirs = compiled(torch, chart, make_batch()) if peer == "nvcc" else eager(torch, chart, size)
    peer_rate = gigapixels(torch, bench, size, theirs)
    table.add(f"{chart}, {peer}", size, ours, peer_rate, ours / peer_rate)


def compare(bench: Bench, table: Table) -> None:
    """formulas into GPU arrays, in billions of pixels a second"""
    table.start("chart, peer", "batch", "render", "peer", "ratio")
    for peer, chart, size in itertools.product(("PyTorch", "nvcc"), CHARTS, BATCH_SIZES):
        with table.attempt(f"{chart}, {peer}"):
            add_row(bench, table, chart, size, peer)
