"""One CPU thread against the quickest peer, with the hash and the write. A row is a job and its peers."""

import resource
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from harness import BENCH, Bench, Command, Missing, execute, need_module, workload
from table import Table

Settings = dict[str, int | float | str]
# Gives the command that makes so many items, or raises Missing.
Peer = Callable[[Bench, int, Settings], Command]


@dataclass(frozen=True)
class Row:
    name: str
    job: Path
    count: int
    peers: dict[str, Peer]
    settings: Settings = field(default_factory=dict)

    @property
    def title(self) -> str:
        return ", ".join([self.name, *(f"{name}={value}" for name, value in self.settings.items())])


def script(file: str, name: str, module: str = "cv2") -> Peer:
    """A script in bench/peers that takes NAME FOLDER COUNT [SETTING=VALUE...]."""

    def command(bench: Bench, count: int, settings: Settings) -> Command:
        need_module(module)
        words = [f"{key}={value}" for key, value in settings.items()]
        return [sys.executable, BENCH / "peers" / file, name, bench.out, count, *words]

    return command


def cairo_row(name: str, **settings: float) -> Row:
    def command(bench: Bench, count: int, given: Settings) -> Command:
        words = [f"{key}={value}" for key, value in given.items()]
        return [bench.tool("cairo-shapes"), name, bench.out, count, *words]

    return Row(name, workload(name), 40, {"Cairo": command}, dict(settings))


def opencv_row(name: str, job: Path, count: int) -> Row:
    return Row(name, job, count, {"OpenCV": script("opencv_shapes.py", name)})


def igzip_row(name: str, count: int, level: int) -> Row:
    def command(bench: Bench, items: int, _: Settings) -> Command:
        return [bench.tool("igzip-sets"), name, bench.out, items]

    return Row(name, workload(name), count, {f"C loop, igzip level {level}": command})


def dense_rows(name: str, count: int, peers: dict[str, str], *variants: Settings) -> list[Row]:
    commands = {title: script("dense_ops.py", way) for title, way in peers.items()}
    return [Row(name, workload(name), count, commands, settings) for settings in variants]


def chart_rows(name: str) -> list[Row]:
    def geq(bench: Bench, count: int, settings: Settings) -> Command:
        if not shutil.which("ffmpeg"):
            raise Missing("no ffmpeg")
        return script("formula_charts.py", f"{name}:geq", "numpy")(bench, count, settings)

    peers = {
        f"NumPy, {kind}": script("formula_charts.py", f"{name}:{kind}", "numpy") for kind in ("float32", "float64")
    }
    return [Row(name, workload(name), 50, {title: peer}) for title, peer in (peers | {"ffmpeg geq": geq}).items()]


GRAY: Settings = {"type": "gray"}
DEEP: Settings = {"maxval": 65535}
BLURS = {"OpenCV GaussianBlur": "GaussianBlur", "OpenCV sepFilter2D": "sepFilter2D"}
BILINEAR: Settings = {"filter": "bilinear"}
ODD_SIZE: Settings = {"to_w": 1001, "to_h": 563}

ROWS = [
    cairo_row("smooth"),
    cairo_row("smooth", side=256),
    cairo_row("smooth", opacity=0.5),
    cairo_row("ovals"),
    cairo_row("outlines"),
    opencv_row("smooth-leaves", workload("smooth-leaves"), 100),
    opencv_row("corners", BENCH.parent / "jobs" / "corners.yaml", 1000),
    igzip_row("frames", 200, 0),
    igzip_row("dataset", 8000, 1),
    igzip_row("leaves", 800, 1),
    *dense_rows("noise", 100, {"OpenCV randn": "noise"}, {}, GRAY, DEEP | {"amount": 2000}),
    *dense_rows("blur", 100, BLURS, {"sigma": 2}, {"sigma": 0.7}, GRAY, DEEP),
    *dense_rows("blur", 40, BLURS, {"sigma": 16}),
    *dense_rows("shrink", 400, {"OpenCV resize": "shrink"}, {}, GRAY, DEEP, ODD_SIZE, BILINEAR | ODD_SIZE),
    *dense_rows("shrink", 100, {"OpenCV resize": "shrink"}, BILINEAR | {"to_w": 2560, "to_h": 1440}),
    *dense_rows("warp", 100, {"OpenCV warpPerspective": "warp"}, {}, GRAY, DEEP),
    *dense_rows("rings", 100, {"NumPy, float32": "rings"}, {}, GRAY, DEEP),
    *dense_rows("radial", 100, {"NumPy, float32": "radial"}, {}, GRAY, DEEP),
    *chart_rows("star"),
    *chart_rows("gabor"),
]


def cpu_seconds(bench: Bench, command: Command) -> float:
    """User and system time: the least over the runs, since other work on the machine only adds to it."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    samples = []
    for _ in range(bench.runs):
        bench.clear()
        before = used()
        execute(command)
        samples.append(used() - before)
    return min(samples)


def peer_ms(bench: Bench, row: Row, count: int) -> dict[str, float]:
    """Of each peer that is on this machine, less its start."""
    found, missing = {}, []
    for name, peer in row.peers.items():
        try:
            whole, start = (cpu_seconds(bench, peer(bench, items, row.settings)) for items in (count, 0))
            found[name] = 1e3 * (whole - start) / count
        except Missing as problem:
            missing.append(str(problem))
    if not found:
        raise Missing(", ".join(missing))
    return found


def compare(bench: Bench, table: Table) -> None:
    """each op on one CPU thread, against its quickest peer"""
    table.start("job", "ms an item", "peer's ms", "x peer", "quickest peer")
    for row in ROWS:
        if bench.rows and not bench.rows.search(row.title):
            continue
        with table.attempt(row.title):
            count = bench.scaled(row.count)
            command = bench.render(row.job, "cpu", "--threads", 1, count=count, **row.settings)
            ours = 1e3 * cpu_seconds(bench, command) / count
            name, theirs = min(peer_ms(bench, row, count).items(), key=lambda peer: peer[1])
            table.add(row.title, ours, theirs, theirs / ours, name)
