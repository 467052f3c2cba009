"""What CMake says of a CUDA compiler that is there but does not work."""

import os
import subprocess

from conftest import ROOT


def test_an_nvcc_that_refuses_the_host_compiler_is_quoted(tmp_path):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text("#!/bin/sh\necho 'error: unsupported GNU version!' >&2\nexit 1\n")
    nvcc.chmod(0o755)
    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", "-DBUILD_TESTING=OFF"]
    done = subprocess.run(command, env=os.environ | {"CUDACXX": str(nvcc)}, capture_output=True, text=True, check=True)
    assert "unsupported GNU version!" in done.stderr and "CUDAHOSTCXX" in done.stderr
    assert "nvcc was not found" not in done.stdout + done.stderr
