"""A CUDA compiler that does not work, or that miscompiles."""

import os
import shutil
import subprocess

import pytest

from conftest import ROOT


def test_an_nvcc_that_refuses_the_host_compiler_is_quoted(tmp_path):
    if not shutil.which("pkg-config") or subprocess.run(["pkg-config", "yaml-0.1"], check=False).returncode:
        pytest.skip("the libraries to build with are not installed")
    nvcc = tmp_path / "nvcc"
    nvcc.write_text("#!/bin/sh\necho 'error: unsupported GNU version!' >&2\nexit 1\n")
    nvcc.chmod(0o755)
    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", "-DBUILD_TESTING=OFF"]
    done = subprocess.run(command, env=os.environ | {"CUDACXX": str(nvcc)}, capture_output=True, text=True, check=True)
    assert "unsupported GNU version!" in done.stderr and "CUDAHOSTCXX" in done.stderr
    assert "nvcc was not found" not in done.stdout + done.stderr


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
@pytest.mark.parametrize("name", ["encode", "search"])
def test_nvcc_takes_no_global_pointer_for_a_shared_one(name):
    """It has, for one that lay in a struct beside a shared one. No kernel asks for that conversion."""
    command = ["nvcc", "-std=c++17", "-ptx", f"-I{ROOT}", ROOT / "cuda" / f"{name}.cu", "-o", "-"]
    code = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert ".entry" in code and "cvta.to.shared" not in code
