"""What record.py takes from a release, and the tests take again from this build to compare."""

import gzip
import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

PINS = Path(__file__).resolve().parent
ENTRY_FIELDS = ("path", "bytes", "sha256", "index", "params", "items", "lines")
VERBS = ("check", "plan", "explain", "sheet", "verify", "diff", "merge", "ops", "schema", "help")


def call(program, *arguments, cwd):
    command = [program, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False, timeout=300)


def read_jobs():
    """The text of each pinned job, by its name."""
    lines = gzip.decompress((PINS / "jobs.jsonl.gz").read_bytes()).splitlines()
    return dict(json.loads(line) for line in lines)


def write_inputs(program, folder):
    done = call(program, PINS / "inputs.yaml", "--out", "inputs", "--backend", "cpu", cwd=folder)
    assert done.returncode == 0, done.stderr
    shutil.copytree(PINS / "inputs", folder / "inputs", dirs_exist_ok=True)
    shutil.copy(PINS.parent / "pixels" / "jpeg" / "422.jpg", folder / "inputs" / "photo.jpg")


def manifest_facts(out):
    """The manifest less its recipes, which are ours to change, and less any field that came later."""
    header, *entries = (json.loads(line) for line in (out / "manifest.jsonl").read_bytes().splitlines())
    return [[header[key] for key in ("format", "job", "encoder", "items")]] + [
        [entry.get(key) for key in ENTRY_FIELDS] for entry in entries
    ]


def folder_sums(out):
    """A short digest of the paths and bytes of each kind of file, so that a failure names the kind."""
    digests = {"manifest": hashlib.sha256(json.dumps(manifest_facts(out)).encode())}
    for name in sorted(str(path.relative_to(out)) for path in out.rglob("*") if path.is_file()):
        if not name.startswith(".render/") and name != "manifest.jsonl":
            kind = re.search(r"\w+(\.gz)?$", name)[0]
            content = hashlib.sha256((out / name).read_bytes()).digest()
            digests.setdefault(kind, hashlib.sha256()).update(name.encode() + b"\0" + content)
    return {kind: digest.hexdigest()[:12] for kind, digest in sorted(digests.items())}


# The interface

JOB = """\
matrix: {w: [12, 20]}
count: 2
params: {level: 9}
ops:
  - {id: sky, op: gradient, size: [w, 8], launch: {block: [5, 3]}}
  - {id: dot, op: rect, center: [3, 3], extent: [2, 2], color: level, label: dot}
  - {id: soft, op: blur, sigma: 1}
  - {id: unused, op: fill, size: [2, 2]}
sinks: [{input: soft, path: "{index}.png"}, {input: dot, path: "{index}.json"}]
"""
FILES = {
    "job.yaml": JOB,
    "tar.yaml": JOB + "archive: {path: 'part-{shard}.tar', items: 3}\n",
    "bad.yaml": "ops: [{op: gradiant, size: [4, 4]}]\nsinks: [{path: a.png}]\n",
    "item.yaml": "count: 3\nops: [{op: fill, size: [4 // (index - 1) + 9, 4]}]\nsinks: [{path: '{index}.png'}]\n",
    "junk.ppm": "no image\n",
}
# In order: the later ones read what the earlier ones wrote.
COMMANDS = """\
job.yaml --out a --json
job.yaml --out a --json --force --keep-going --backend cpu --threads 2 --streams 2 --memory 64M --no-fuse
job.yaml --out=b --set level=200 --quiet --json --trace trace.json --device 0
job.yaml --out c --only 0,2-3 --json
job.yaml --out s --shard 0/2 --json
merge s --json
job.yaml --out s --shard 1/2 --json
merge s --json
tar.yaml --out ta --json
tar.yaml --out tb --set level=200 --json
bad.yaml --json
item.yaml --out i --keep-going --json
absent.yaml --json
job.yaml --no-such-flag --json
job.yaml --only 99 --json
job.yaml --set nothing=1 --json
job.yaml --out junk.ppm --json
check job.yaml tar.yaml --quiet --set level=3
check bad.yaml
check item.yaml
plan job.yaml --format json
plan job.yaml --format json --only 1 --no-fuse --backend cpu --threads 1
plan job.yaml --format dot
plan bad.yaml
explain job.yaml 3,3 --op dot --only 1 --set level=1
explain job.yaml 300,300
sheet a --count 2 --out sheet.png
sheet absent
verify a --json
verify a --job job.yaml --json
verify b --job job.yaml --json
verify absent --json
diff a/0.png a/1.png --json
diff a/0.png b/0.png --json
diff a/0.png a/2.png --json
diff a/0.png junk.ppm --json
diff a s --json
diff a b --json
diff a c --json
diff ta tb --json
ops --format json
ops ellipse --format markdown
ops nothing
schema manifest
help --format man
help --format bash
--version
--help
""".splitlines()


def json_fields(value, path=""):
    """Each field's path and kind, as `.differences[].path string`."""
    if isinstance(value, dict):
        return {field for key, each in value.items() for field in json_fields(each, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for each in value for field in json_fields(each, f"{path}[]")}
    kind = {str: "string", bool: "boolean", type(None): "null"}.get(type(value), "number")
    return {f"{path} {kind}"}


def interface(program, folder):
    """The facts that a script may lean on. A later release may add to each list, and take nothing away."""
    for name, text in FILES.items():
        (folder / name).write_text(text)
    facts = {}
    for command in COMMANDS:
        done = call(program, *command.split(), cwd=folder)
        prints_json = "--json" in command or "--format json" in command
        fields = json_fields(json.loads(done.stdout)) if prints_json else set()
        facts[command] = [f"exit {done.returncode}", *sorted(fields)]
    for verb in ("", *VERBS):
        text = call(program, "help", *verb.split(), cwd=folder).stdout
        facts[f"flags {verb}".strip()] = sorted(set(re.findall(r"--[a-z][a-z-]+", text)))
    return facts
