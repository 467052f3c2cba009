"""A figure counts only if both back ends wrote the same files."""

from harness import Bench, Failed, execute, workload
from table import Table

CUT_DOWN = {
    "frames": {"count": 400},
    "ascii": {"count": 32},
    "dataset": {"count": 12_000},
    "leaves": {"count": 600},
    "giant": {"h": 8192},
}


def compare(bench: Bench, table: Table) -> None:
    """the GPU's SHA256SUMS against the CPU's"""
    table.start("job", "files", "sums")
    for name, full_settings in CUT_DOWN.items():
        with table.attempt(name):
            settings = {key: bench.scaled(value) for key, value in full_settings.items()}
            sums = []
            for backend in ("cuda", "cpu"):
                bench.clear()
                execute(bench.render(workload(name), backend, **settings))
                sums.append((bench.out / "SHA256SUMS").read_text().splitlines())
            if sums[0] != sums[1]:
                raise Failed(f"{len(set(sums[1]) - set(sums[0]))} of {len(sums[1])} files differ")
            table.add(name, len(sums[0]), "equal")
