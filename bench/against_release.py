"""This build against an earlier one, to files on the GPU. The host varies, so only a ratio from one run counts."""

from dataclasses import replace

from harness import Bench, Missing, workload
from one_thread import Settings
from table import Table

# A job, its count of items and its settings.
ROWS: list[tuple[str, int, Settings]] = [
    ("frames", 20_000, {}),
    ("dataset", 500_000, {}),
    ("fractions", 500_000, {}),
    ("leaves", 100_000, {}),
    ("smooth", 4000, {"ext": "png"}),
    ("blur", 4000, {"ext": "png", "sigma": 16}),
]


def compare(bench: Bench, table: Table) -> None:
    """to files on the GPU, against the program that --release names"""
    table.start("job", "items", "items/s", "release, items/s", "x release")
    for name, full_count, settings in ROWS:
        if bench.rows and not bench.rows.search(name):
            continue
        with table.attempt(", ".join([name, *(f"{key}={value}" for key, value in settings.items())])) as title:
            if not bench.release:
                raise Missing("no --release")
            count = bench.scaled(full_count)
            ours, theirs = (
                count / each.time(each.render(workload(name), "cuda", count=count, **settings)).seconds
                for each in (bench, replace(bench, program=bench.release))
            )
            table.add(title, count, ours, theirs, ours / theirs)
