"""Starts render and its peers in a scratch folder, and measures them."""

import importlib.util
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

BENCH = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
Command = Sequence[str | int | Path]


class Missing(Exception):
    """A peer, a tool or the GPU is not on this machine."""


class Failed(Exception):
    """A command failed, or its output is not what the figure rests on."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    nbytes: int


def execute(command: Command) -> tuple[float, str]:
    """The wall time of the whole process, and its standard output."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise Failed(f"{' '.join(words[:12])} gave status {done.returncode}: {done.stderr.strip()}")
    return seconds, done.stdout


def need_module(name: str) -> None:
    if not importlib.util.find_spec(name):
        raise Missing(f"no {name} module")


def workload(name: str) -> Path:
    return BENCH / "jobs" / f"{name}.yaml"


@dataclass
class Bench:
    program: Path
    tools: Path
    scratch: Path
    scale: float
    runs: int
    rows: re.Pattern[str] | None = None
    release: Path | None = None

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    @cached_property
    def version(self) -> str:
        return execute([self.program, "--version"])[1].strip()

    def need_gpu(self) -> None:
        if "GPU 0:" not in self.version:
            raise Missing("no GPU")

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.scale))

    def tool(self, name: str) -> Path:
        if not (self.tools / name).exists():
            raise Missing(f"no {name} in {self.tools}")
        return self.tools / name

    def render(self, job: Path, backend: str, *flags: str | int | Path, **settings: float | str) -> Command:
        if backend == "cuda":
            self.need_gpu()
        sets = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
        return [self.program, job, "--out", self.out, "--backend", backend, "--quiet", *flags, *sets]

    def opencv(self, name: str, count: int) -> Command:
        need_module("cv2")
        return [sys.executable, BENCH / "peers" / "opencv_sets.py", name, self.out, count]

    def netpbm(self, count: int) -> Command:
        if not (shutil.which("pamgradient") and shutil.which("ppmdraw")):
            raise Missing("no netpbm")
        return ["bash", BENCH / "peers" / "netpbm_frames.sh", self.out, count]

    def write_job(self, text: str) -> Path:
        path = self.scratch / "job.yaml"
        path.write_text(text)
        return path

    def with_sinks(self, name: str, *sinks: str) -> Path:
        """A workload's pixels, written another way."""
        ops, _ = workload(name).read_text().split("\nsinks:")
        return self.write_job(f"{ops}\nsinks: [{', '.join(sinks)}]\n")

    def clear(self) -> int:
        """Leaves an empty output folder, and returns how many bytes it held."""

        def remove(paths: list[str]) -> int:
            nbytes = 0
            for path in paths:
                nbytes += os.path.getsize(path)
                os.unlink(path)
            return nbytes

        self.out.mkdir(exist_ok=True)
        files = [os.path.join(folder, name) for folder, _, names in os.walk(self.out) for name in names]
        # On one thread, freeing gigabytes of tmpfs takes longer than writing them did.
        threads = CORES if files and os.path.getsize(files[len(files) // 2]) > 32768 else 1
        with ThreadPoolExecutor(threads) as pool:
            nbytes = sum(pool.map(remove, (files[first::threads] for first in range(threads))))
        shutil.rmtree(self.out)
        self.out.mkdir()
        return nbytes

    def time(self, command: Command, runs: int | None = None) -> Timing:
        """The median over runs that each start with an empty output folder."""
        self.clear()
        samples = [Timing(execute(command)[0], self.clear()) for _ in range(runs or self.runs)]
        return Timing(statistics.median(sample.seconds for sample in samples), samples[0].nbytes)

    def time_and_resident_mib(self, command: Command) -> tuple[float, float]:
        seconds, kib = execute([self.tool("peak-memory"), *command])
        return seconds, int(kib) / 1024

    def peak_device_mib(self, command: Command) -> int:
        """The most memory that nvidia-smi sees in use on the first GPU while the command runs."""
        if not shutil.which("nvidia-smi"):
            raise Missing("no nvidia-smi")
        query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        peak = 0
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(execute, command)
            while not running.done():
                peak = max(peak, int(execute(query)[1]))
            running.result()
        return peak
