"""Small jobs, and readers of what render says about them."""

import json
import re
from typing import NamedTuple

OPS = "ops: [{op: gradient, size: [4, 4]}]\n"
SINKS = "sinks: [{path: a.ppm}]\n"
REST = OPS + SINKS
LINE = {"op": "line", "size": [8, 8], "from": [0, 0], "to": [3, 3]}


class Fault(NamedTuple):
    line: int
    column: int
    text: str


def faults_in(done):
    found = re.findall(r"^job\.yaml:(\d+):(\d+): error: (.*)$", done.stderr, re.MULTILINE)
    return [Fault(int(line), int(column), text) for line, column, text in found]


def refused(render, job, *arguments, **options):
    """Runs a bad job, which must write nothing."""
    done = render(render.write(job).name, "--out", "refused", *arguments, status=2, **options)
    assert not (render.folder / "refused").exists()
    return done


def fault(render, job, *arguments, **options):
    """The one fault of a bad job."""
    done = refused(render, job, *arguments, **options)
    assert len(faults_in(done)) == 1, done.stderr
    return faults_in(done)[0]


def labels(render, job, *arguments):
    """The labels of each item of a dict job, whose ops are one line unless it has its own."""
    job = {"ops": [LINE]} | job | {"sinks": [{"path": "-", "format": "jsonl"}]}
    done = render(render.write(job), *arguments)
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def params(render, job, *arguments):
    return [item["params"] for item in labels(render, job, *arguments)]


def with_line_field(text):
    """A job whose line 6 is `text`, indented by 4."""
    return f"ops:\n  - op: line\n    size: [8, 8]\n    from: [0, 0]\n    to: [3, 3]\n    {text}\n{SINKS}"
