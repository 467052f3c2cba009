"""Reproducible image sets from a YAML job, as arrays on the host or the GPU.

job = renderset.load("job.yaml", set={"seed": 3})
job[7]["image"]
job.batch(range(256), device="cuda")
"""

import importlib
from types import ModuleType

from renderset._arrays import GpuArray
from renderset._batch import Batch, Labels, Records
from renderset._job import Job, load
from renderset._native import library as _library
from renderset._task import GpuError, JobError, RenderError, RenderWarning

__all__ = [
    "Batch",
    "GpuArray",
    "GpuError",
    "Job",
    "JobError",
    "Labels",
    "Records",
    "RenderError",
    "RenderWarning",
    "load",
]
__version__: str = _library.render_version().decode()


def __getattr__(name: str) -> ModuleType:
    """PyTorch is optional, so `renderset.torch` is imported when it is first used."""
    if name == "torch":
        return importlib.import_module("renderset.torch")
    raise AttributeError(f"module 'renderset' has no attribute {name!r}")
