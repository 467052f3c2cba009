"""Patterns and filters on a GPU, into arrays, beside eager PyTorch."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from arrays import import_modules
from harness import Bench, workload
from table import Table

WIDTH, HEIGHT, CELL = 1920, 1080, 37
BATCH_SIZE = 32


class Eager:
    """The jobs in floats, with the channels first, which suits PyTorch's filters. Results are uint8."""

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        rows, columns = (torch.arange(side, device="cuda") // CELL for side in (HEIGHT, WIDTH))
        self.odd = (rows[:, None] + columns) % 2 == 1
        self.first, self.second = (
            torch.tensor(color, device="cuda").view(1, 3, 1, 1) for color in ([0.0, 40, 90], [200.0, 180, 20])
        )

    def boards(self, indices: range) -> Any:
        first = self.first.repeat(len(indices), 1, 1, 1)
        first[:, 0, 0, 0] = self.torch.arange(indices.start, indices.stop, device="cuda") % 256
        return self.torch.where(self.odd, self.second, first)

    def noise(self, indices: range, amount: float) -> Any:
        boards = self.boards(indices)
        return self.torch.empty_like(boards).normal_(0.5, amount).add_(boards).clamp_(0, 255).byte()

    def blur(self, indices: range, sigma: float) -> Any:
        layers = self.torch.nn.functional
        radius = math.ceil(4 * sigma)
        offsets = self.torch.arange(-radius, radius + 1, device="cuda") / sigma
        weights = (-offsets * offsets / 2).softmax(0).repeat(3, 1)
        padded = layers.pad(self.boards(indices), (radius,) * 4, mode="replicate")
        along_rows = layers.conv2d(padded, weights.view(3, 1, 1, -1), groups=3)
        return layers.conv2d(along_rows, weights.view(3, 1, -1, 1), groups=3).round_().byte()

    def shrink(self, indices: range) -> Any:
        return self.torch.nn.functional.avg_pool2d(self.boards(indices), 4).round_().byte()


def rate(torch: Any, make: Callable[[range], Any], seconds: float) -> float:
    make(range(BATCH_SIZE))
    torch.cuda.synchronize()
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        make(range(count, count + BATCH_SIZE))
        torch.cuda.synchronize()
        count += BATCH_SIZE
    return count / (time.perf_counter() - start)


def own_batch(torch: Any, job: Any, indices: range) -> Any:
    return torch.from_dlpack(job.batch(indices, device="cuda")["image"])


def into_arrays(bench: Bench, table: Table) -> None:
    """1080p frames a second into GPU arrays, in batches of 32, beside eager PyTorch"""
    table.start("job", "renderset", "PyTorch", "ratio")
    rows: list[tuple[str, dict[str, int]]] = [
        ("blur", {"sigma": 16}),
        ("blur", {"sigma": 2}),
        ("noise", {"amount": 8}),
        ("shrink", {}),
    ]
    for name, settings in rows:
        with table.attempt(", ".join([name, *(f"{key}={value}" for key, value in settings.items())])) as title:
            bench.need_gpu()
            torch, renderset = import_modules(bench)
            job = renderset.load(workload(name), {"count": 10**6, **settings})
            ours = rate(torch, partial(own_batch, torch, job), bench.scale)
            theirs = rate(torch, partial(getattr(Eager(torch), name), **settings), bench.scale)
            table.add(title, ours, theirs, ours / theirs)
