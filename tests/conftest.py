"""What the Python tests share. They drive the built program, named by $RENDER, as a user would."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
RENDER = Path(os.environ.get("RENDER", ROOT / "build" / "render")).resolve()


class Renderer:
    """Runs render in a scratch folder."""

    def __init__(self, folder, program=RENDER):
        self.folder = folder
        self.program = program

    def __call__(self, *arguments, status=0, env=None, **options):
        """Returns the finished process, with text output; status=None takes any exit status."""
        options = {"cwd": self.folder, "encoding": "utf-8", "errors": "replace", "timeout": 300} | options
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            capture_output=True,
            env=os.environ | (env or {}),
            check=False,
            **options,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def write(self, job, name="job.yaml"):
        """Saves a job given as text, bytes or a dict."""
        if isinstance(job, dict):
            job = json.dumps(job, ensure_ascii=False)
        path = self.folder / name
        path.write_bytes(job.encode() if isinstance(job, str) else job)
        return path

    def job(self, job, *arguments, out="out", **options):
        """Renders a job and returns its output folder."""
        self(self.write(job), "--out", out, *arguments, **options)
        return self.folder / out


@pytest.fixture
def render():
    # Every run syncs its file system, which is quick only in memory.
    folder = Path(tempfile.mkdtemp(prefix="render-test-", dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None))
    yield Renderer(folder)
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def emulated(render):
    """The program with the emulated GPU, in the same folder."""
    program = RENDER.parent / "tests" / "render-emulated"
    if not program.exists():
        pytest.skip("the emulated GPU is not built")
    return Renderer(render.folder, program)


@pytest.fixture(scope="session")
def gpu():
    """Skips the test where there is no GPU."""
    version = subprocess.run([RENDER, "--version"], capture_output=True, text=True, check=True).stdout
    if "GPU 0:" not in version:
        pytest.skip("no GPU")


def manifest(folder):
    """The header and the entries."""
    header, *entries = (json.loads(line) for line in (folder / "manifest.jsonl").read_bytes().splitlines())
    return header, entries


def snapshot(folder):
    """Every file's bytes by its path, but for the working state."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path): (folder / path).read_bytes() for path in paths if path.parts[0] != ".render"}
