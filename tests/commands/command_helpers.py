"""Jobs and small tools that several of these test files use."""

import json
import os
import shutil
import subprocess

import pytest

# Eight items of three files. b depends on a, and c on neither.
SMALL = """\
seed: 3
matrix: {w: [12, 20]}
count: 4
params:
  level: randrange(256)
ops:
  - {id: sky, op: gradient, size: [w, 8]}
  - {id: stroke, op: line, from: [0, randrange(8)], to: [w - 1, 3], color: white}
  - {id: flat, op: fill, size: [w, 4], type: gray, color: level}
sinks:
  - {input: sky, path: "a/{index}.ppm"}
  - {input: stroke, path: "b/{index}.png"}
  - {input: flat, path: "c/{index}.pgm.gz"}
"""
SMALL_PATHS = [path for i in range(8) for path in (f"a/{i}.ppm", f"b/{i}.png", f"c/{i}.pgm.gz")]

# Ten items in archives of 4, 4 and 2.
ARCHIVED = """\
count: 10
params:
  level: index * 20 + 5
  x: randrange(16)
archive: {path: "train-{shard:02}.tar", items: 4}
ops:
  - {op: fill, size: [16, 8], type: gray, color: level}
  - {id: dot, op: rect, center: [x, 0], extent: [1, 1], label: dot}
sinks:
  - path: "{index:03}.png"
  - path: "{index:03}.json"
  - path: labels.jsonl
"""


def tool(name, *arguments, **options):
    """Runs an outside program, or skips the test where it is missing."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *map(str, arguments)], capture_output=True, check=False, **options)
    assert done.returncode == 0, (done.stdout, done.stderr)
    return done


def result(render, *arguments, status=0):
    """The --json object of a command."""
    printed = json.loads(render(*arguments, "--json", status=status).stdout)
    assert printed["status"] == status
    return printed


def identities(folder):
    """What changes when an output file is written again, even with the same bytes."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_file() and name.parts[0] not in (".render", "manifest.jsonl", "SHA256SUMS"):
            found[str(name)] = (path.stat().st_ino, path.stat().st_ctime_ns)
    return found


def rewritten(render, job, *arguments, out="out"):
    """Runs a job into a folder that exists, and returns the paths that it wrote."""
    before = identities(render.folder / out)
    printed = result(render, render.write(job), "--out", out, *arguments)
    paths = {path for path, identity in identities(render.folder / out).items() if before.get(path) != identity}
    assert printed["written"] == len(paths)
    return paths


def damage(path, at=-1):
    """Flips a bit, and keeps the size and the modification time."""
    before = path.stat()
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def keep_only_manifest(folder, copy):
    copy.mkdir()
    shutil.copy(folder / "manifest.jsonl", copy)
    return copy
