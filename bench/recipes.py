"""Ready-made jobs against scripts that make the same files, with a process per core."""

import shutil
import sys
from functools import partial
from pathlib import Path

from harness import BENCH, Bench, Command, execute, need_module
from speed import race
from table import Table

JOBS = BENCH.parent / "jobs"
SPLITS = "splits: {train: 9000, val: 1000}"
# Grain on every pixel, and another size than the output's, as photographs have.
PHOTOS = """
version: 2
count: 20
ops:
  - {op: noise, size: [40, 30]}
  - {op: resize, to: [800, 600], filter: bilinear}
  - {op: noise, kind: gaussian, amount: 3}
sinks: [{path: "backgrounds/{index}.png"}]
"""


def pasted_peer(bench: Bench, name: str, inputs: Path, count: int) -> Command:
    need_module("cv2")
    return [sys.executable, BENCH / "peers" / "pasted_sets.py", name, inputs, bench.out, count]


def race_pasting(bench: Bench, table: Table, inputs: Path, scale: float) -> None:
    def ours(backend: str, count: int) -> Command:
        text = (JOBS / "cut-and-paste.yaml").read_text()
        (inputs / "job.yaml").write_text(text.replace(SPLITS, f"splits: {{train: {count}}}"))
        return bench.render(inputs / "job.yaml", backend)

    race(
        bench,
        table,
        ("OpenCV", round(2400 * scale), partial(pasted_peer, bench, "cut-and-paste", inputs)),
        ("render, cpu", round(8000 * scale), partial(ours, "cpu")),
        ("render, cuda", round(60_000 * scale), partial(ours, "cuda")),
    )


def cut_and_paste(bench: Bench, table: Table) -> None:
    """jobs/cut-and-paste.yaml, on its own drawn backgrounds"""
    race_pasting(bench, table, shutil.copytree(JOBS, bench.scratch / "drawn"), 1)


def cut_and_paste_on_photos(bench: Bench, table: Table) -> None:
    """the same on photo-like backgrounds, which must be scaled and hardly compress"""
    inputs = bench.scratch / "photos"
    execute([bench.program, bench.write_job(PHOTOS), "--out", inputs, "--backend", "cpu"])
    shutil.copytree(JOBS / "objects", inputs / "objects")
    race_pasting(bench, table, inputs, 0.25)


def textured_leaves(bench: Bench, table: Table) -> None:
    """jobs/textured-leaves.yaml"""

    def ours(backend: str, count: int) -> Command:
        return bench.render(JOBS / "textured-leaves.yaml", backend, count=count)

    race(
        bench,
        table,
        ("OpenCV", 2400, partial(pasted_peer, bench, "textured-leaves", JOBS)),
        ("render, cpu", 3000, partial(ours, "cpu")),
        ("render, cuda", 60_000, partial(ours, "cuda")),
    )


def race_labelled(bench: Bench, table: Table, name: str, peer_name: str, counts: tuple[int, int, int]) -> None:
    def peer(count: int) -> Command:
        need_module("cv2")
        return [sys.executable, BENCH / "peers" / "labelled_sets.py", name, JOBS, bench.out, count]

    def ours(backend: str, count: int) -> Command:
        return bench.render(JOBS / f"{name}.yaml", backend, count=count)

    race(
        bench,
        table,
        (peer_name, counts[0], peer),
        ("render, cpu", counts[1], partial(ours, "cpu")),
        ("render, cuda", counts[2], partial(ours, "cuda")),
    )


def words(bench: Bench, table: Table) -> None:
    """jobs/words.yaml"""
    race_labelled(bench, table, "words", "Pillow and OpenCV", (24_000, 100_000, 600_000))


def synthetic_shapes(bench: Bench, table: Table) -> None:
    """jobs/synthetic-shapes.yaml"""
    race_labelled(bench, table, "synthetic-shapes", "OpenCV", (4000, 12_000, 200_000))
