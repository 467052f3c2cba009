"""The package that was built beside $RENDER, and a way to read its GPU arrays."""

import ctypes
import os
import subprocess
import sys

import numpy as np
import pytest

from conftest import RENDER, ROOT

PACKAGE_FOLDER = RENDER.parent / "python"
if "RENDER_SANITIZED" in os.environ or not (PACKAGE_FOLDER / "renderset").is_dir():
    pytest.skip("the Python package is not built, or needs a sanitizer's runtime", allow_module_level=True)
sys.path[:0] = [str(PACKAGE_FOLDER), str(ROOT / "tests" / "pins")]

import pin_kit  # noqa: E402, F401

import renderset  # noqa: E402

ENV = os.environ | {"PYTHONPATH": str(PACKAGE_FOLDER)}
EMULATED = hasattr(renderset._native.library, "cudaMemcpy")

JOB = {
    "count": 50,
    "params": {"level": "randrange(256)", "ink": "choice(red, gold)"},
    "ops": [
        {"op": "fill", "size": [24, 16], "color": [0, "level", "index % 256"]},
        {"op": "ellipse", "repeat": "1 + index % 3", "center": ["uniform(0, 24)", 8], "radius": 4.5, "color": "ink"},
    ],
    "sinks": [{"path": "{index}.png"}, {"path": "{index}.mask.png", "field": "instances"}, {"path": "{index}.json"}],
}
# It takes hours.
ENDLESS = {
    "count": 1_000_000,
    "ops": [{"op": "noise", "size": [1000, 1000]}, {"op": "blur", "sigma": 30}, {"op": "resize", "to": [4, 4]}],
    "sinks": [{"path": "{index}.png"}],
}


def from_gpu(array):
    if not EMULATED:
        return pytest.importorskip("cupy").from_dlpack(array).get()
    host = np.empty(array.shape, array.dtype)
    pointers = (ctypes.c_void_p(host.ctypes.data), ctypes.c_void_p(array.__cuda_array_interface__["data"][0]))
    assert renderset._native.library.cudaMemcpy(*pointers, ctypes.c_size_t(host.nbytes), 2) == 0
    return host


def run_python(script, folder, **env):
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=folder, env=ENV | env, capture_output=True, text=True, check=False, timeout=60)
    assert done.returncode == 0, done.stderr
    return done
