#!/usr/bin/env python3
"""Runs render and its peers side by side, and prints the tables.

A time is that of the whole process, and the median of the runs. The full counts suit 16 cores and an H100, and need
25 GB of scratch space.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import against_release
import arrays
import encoder
import formulas
import gpu_filters
import growth
import one_thread
import recipes
import same_bytes
import speed
from harness import BENCH, CORES, Bench
from table import Table

SECTIONS: dict[str, Callable[[Bench, Table], None]] = {
    "same-bytes": same_bytes.compare,
    "demo": speed.demo,
    "one-thread": one_thread.compare,
    "p3": speed.p3,
    "frames": speed.frames,
    "encoder": encoder.speed,
    "encoder-gpu": encoder.gpu_runs,
    "encoder-cpu": encoder.cpu_speed,
    "sizes": encoder.sizes,
    "ascii": speed.ascii_frames,
    "giant": growth.giant,
    "dataset": speed.dataset,
    "leaves": speed.leaves,
    "cut-and-paste": recipes.cut_and_paste,
    "on-photos": recipes.cut_and_paste_on_photos,
    "textured-leaves": recipes.textured_leaves,
    "words": recipes.words,
    "synthetic-shapes": recipes.synthetic_shapes,
    "arrays": arrays.compare,
    "arrays-memory": arrays.memory,
    "formulas": formulas.compare,
    "gpu-filters": gpu_filters.into_arrays,
    "release": against_release.compare,
    "scaling": growth.scaling,
    "forecast": growth.forecast,
    "auto": speed.auto,
}


def parse_arguments() -> argparse.Namespace:
    build = BENCH.parent / "build"
    listing = "\n".join(f"  {name:11} {section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"sections:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="all by default")
    parser.add_argument("--render", type=Path, default=build / "render", metavar="PATH", help="default: build/render")
    parser.add_argument(
        "--tools", type=Path, default=build / "bench", metavar="DIR", help="what the bench-tools target built"
    )
    parser.add_argument("--scratch", type=Path, default=Path("/dev/shm"), metavar="DIR", help="default: /dev/shm")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the counts; 0.05 suits two cores")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    parser.add_argument("--rows", type=re.compile, metavar="REGEX", help="only these rows of a long section")
    parser.add_argument("--release", type=Path, metavar="PATH", help="an earlier render, for the section release")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the tables here")
    arguments = parser.parse_intermixed_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"no section '{name}'; choose from {', '.join(SECTIONS)}")
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be above 0")
    if not arguments.render.is_file():
        parser.error(f"no program at {arguments.render}; build it, or pass --render")
    if not arguments.scratch.is_dir():
        parser.error(f"no folder at {arguments.scratch}")
    return arguments


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), "unknown processor")


def main() -> int:
    arguments = parse_arguments()
    failed = False
    with tempfile.TemporaryDirectory(prefix="render-bench-", dir=arguments.scratch) as scratch:
        bench = Bench(
            arguments.render.resolve(),
            arguments.tools.resolve(),
            Path(scratch),
            arguments.scale,
            arguments.runs,
            arguments.rows,
            arguments.release and arguments.release.resolve(),
        )
        setting = f"{bench.version}\n{CORES} cores of {processor()}; scale {bench.scale:g}; median of {bench.runs}"
        print(setting, flush=True)
        results: dict[str, object] = {"setting": setting}
        for name in arguments.sections or SECTIONS:
            print(f"\n## {name}: {SECTIONS[name].__doc__}\n", flush=True)
            start, table = time.perf_counter(), Table()
            SECTIONS[name](bench, table)
            bench.clear()
            print(f"\n({time.perf_counter() - start:.0f} s)", flush=True)
            failed |= table.failed
            results[name] = table.rows
            if arguments.json:
                arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
