"""Batches for training, from renderset's Loader and from a DataLoader of OpenCV workers."""

import sys
import time
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from harness import BENCH, CORES, Bench, Missing, need_module, workload
from table import Table

BATCH_SIZE = 256
WARM_BATCHES = 24


def import_modules(bench: Bench) -> tuple[Any, Any]:
    need_module("torch")
    sys.path.insert(0, str(bench.program.parent / "python"))
    need_module("renderset")
    import numpy as np
    import torch

    import renderset

    try:
        torch.from_numpy(np.zeros(1))
    except RuntimeError as error:
        raise Missing("this PyTorch was built for another NumPy") from error
    return torch, renderset


def deliver(torch: Any, batches: Iterable[Mapping[str, Any]], device: str, seconds: float = 1e9) -> float:
    """Images a second that arrive on the device."""
    start, count = time.perf_counter(), 0
    for batch in batches:
        count += len(batch["image"].to(device, non_blocking=True))
        if time.perf_counter() - start > seconds:
            break
    if device == "cuda":
        torch.cuda.synchronize()
    return count / (time.perf_counter() - start)


def own_rate(bench: Bench, name: str, device: str, threads: int | None) -> float:
    torch, renderset = import_modules(bench)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        job = renderset.load(workload(name), {"count": 10**7}, threads=threads)
    batches = iter(renderset.torch.Loader(job, BATCH_SIZE, shuffle=True, device=device))
    deliver(torch, (next(batches) for _ in range(WARM_BATCHES)), device, bench.scale)
    return deliver(torch, batches, device, 2 * bench.scale)


def peer_rate(bench: Bench, name: str, device: str) -> float:
    """Workers finish their batches together, so whole rounds are timed, once the workers have started."""
    torch, _ = import_modules(bench)
    need_module("cv2")
    sys.path.insert(0, str(BENCH / "peers"))
    from opencv_loader import make_loader

    rounds = max(round(bench.scale * (12 if name == "dataset" else 2)), 1)
    loader = make_loader(name, rounds * CORES * BATCH_SIZE, BATCH_SIZE, CORES, device)
    full_count, loader.dataset.count = loader.dataset.count, BATCH_SIZE * (CORES if name == "dataset" else 0)
    if loader.dataset.count:
        deliver(torch, loader, device)
    else:
        iter(loader)
    loader.dataset.count = full_count
    return deliver(torch, loader, device)


def compare(bench: Bench, table: Table) -> None:
    """Images a second into tensors, in batches of 256, beside a DataLoader of OpenCV workers."""
    table.start("job, device", "renderset", "DataLoader", "ratio")
    rows = [
        (name, device, threads) for device in ("cuda", "cpu") for name in ("dataset", "leaves") for threads in (None, 2)
    ]
    for name, device, threads in rows:
        title = f"{name}, {device}" + (f", {threads} threads" if threads else "")
        if (threads and device == "cpu") or (bench.rows and not bench.rows.search(title)):
            continue
        with table.attempt(title):
            if device == "cuda":
                bench.need_gpu()
            ours = own_rate(bench, name, device, threads)
            peer = None if threads else peer_rate(bench, name, device)
            table.add(title, ours, peer, ours / peer if peer else None)


def resident_mib() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def memory(bench: Bench, table: Table) -> None:
    """Resident memory as a Loader goes through a million items of dataset.yaml."""
    table.start("device", "items", "MiB, at 10%", "MiB, at end")
    for device in ("cuda", "cpu"):
        if bench.rows and not bench.rows.search(device):
            continue
        with table.attempt(device):
            if device == "cuda":
                bench.need_gpu()
            _, renderset = import_modules(bench)
            job = renderset.load(workload("dataset"), {"count": bench.scaled(10**6)})
            loader = renderset.torch.Loader(job, BATCH_SIZE, shuffle=True, device=device)
            marks = (len(loader) // 10, len(loader) - 1)
            sizes = [resident_mib() for turn, _ in enumerate(loader) if turn in marks]
            table.add(device, len(job), sizes[0], sizes[-1])
