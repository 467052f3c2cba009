#!/usr/bin/env python3
"""Records the pins from a build of a release. What is recorded already is kept: a pin is never taken twice.

usage: tests/pins/record.py RENDER [JOB.yaml]...    the jobs join those in jobs.jsonl.gz, under their files' stems
"""

import gzip
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from pin_kit import PINS, call, folder_sums, interface, read_jobs, write_inputs

STORED_JOB = """\
count: 8
params: {shade: 1, part: index % 3}
ops:
  - {op: gradient, size: [12, 6]}
  - {op: line, from: [0, 0], to: [randrange(12), 5], color: [shade, 0, 0], label: stroke}
sinks: [{path: "part{part}/{index}.ppm"}, {path: "{index}.png"}, {path: labels.jsonl}, {path: meta/labels.jsonl.gz}]
"""
ARCHIVE = "archive: {path: 'train-{shard}.tar', items: 2}\n"
# Each history is a list of runs: the flags, and the rename at which the run is killed.
HISTORIES = {
    "finished": [("", None)],
    "partial": [("--only 2-5", None)],
    "killed": [("", 4)],
    "killed-update": [("--set shade=2", None), ("", 4)],
    "shards": [(f"--shard {number}/3", None) for number in range(3)],
    "killed-shard": [("--shard 0/2", None), ("--shard 1/2", 2)],
}


def store_folder(program, name, job, history, scratch):
    folder = scratch / name
    folder.mkdir()
    (folder / "job.yaml").write_text(job)
    for flags, rename in history:
        killer = ["strace", "-f", "-o", "/dev/null", "-e", f"inject=?renameat,?renameat2:signal=KILL:when={rename}"]
        command = [program, "job.yaml", "--out", "out", "--threads", "1", "--quiet", *flags.split()]
        done = subprocess.run(killer + command if rename else command, cwd=folder, check=False)
        assert (done.returncode != 0) == bool(rename), name
    assert call(program, "job.yaml", "--out", "clean", cwd=folder).returncode == 0
    (folder / "sums.json").write_text(json.dumps(folder_sums(folder / "clean")))

    def without_owner(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(PINS / "stored" / f"{name}.tar.gz", "w:gz") as archive:
        for part in ("job.yaml", "sums.json", "out"):
            archive.add(folder / part, part, filter=without_owner)


def write_table(path, table):
    rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    path.write_text("{\n" + ",\n".join(rows) + "\n}\n")


def record_jobs(program, paths, scratch):
    known = (PINS / "sums.json").exists()
    jobs, sums = (read_jobs(), json.loads((PINS / "sums.json").read_text())) if known else ({}, {})
    write_inputs(program, scratch)
    for path in paths:
        assert path.stem not in jobs, f"{path.stem} is pinned already"
        jobs[path.stem] = path.read_text()
        shutil.copy(path, scratch / "job.yaml")
        done = call(program, "job.yaml", "--out", "out", "--backend", "cpu", cwd=scratch)
        assert done.returncode == 0, done.stderr
        sums[path.stem] = folder_sums(scratch / "out")
        shutil.rmtree(scratch / "out")
    lines = "".join(json.dumps(pair) + "\n" for pair in jobs.items())
    (PINS / "jobs.jsonl.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))
    write_table(PINS / "sums.json", sums)


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        record_jobs(program, map(Path, sys.argv[2:]), scratch)
        for kind, job in (("files", STORED_JOB), ("tar", STORED_JOB + ARCHIVE)):
            for history, runs in HISTORIES.items():
                if not (PINS / "stored" / f"{history}-{kind}.tar.gz").exists():
                    store_folder(program, f"{history}-{kind}", job, runs, scratch)
        if not (PINS / "interface.json").exists():
            write_table(PINS / "interface.json", interface(program, scratch))


if __name__ == "__main__":
    main()
