"""The C example builds against the installed files, found by pkg-config and by CMake."""

import os
import subprocess

import numpy as np
import pytest
from library_kit import JOB
from PIL import Image

from conftest import RENDER, ROOT

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(example C)
find_package(render 0.1 REQUIRED)
add_executable(example "{source}")
target_link_libraries(example PRIVATE render::render)
"""


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("finder", ["pkg-config", "cmake"])
def test_the_example(render, tmp_path, finder):
    if not (RENDER.parent / "cmake_install.cmake").exists():
        pytest.skip("the program is not in its build folder")
    prefix = tmp_path / "prefix"
    call("cmake", "--install", RENDER.parent, "--prefix", prefix)
    source = prefix / "share/doc/render/examples/mean_sample.c"
    assert source.read_text() == (ROOT / "examples/mean_sample.c").read_text()
    libraries = next(prefix.rglob("librender.so")).parent
    env = os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig"), "LD_LIBRARY_PATH": str(libraries)}
    if finder == "cmake":
        (tmp_path / "CMakeLists.txt").write_text(PROJECT.format(source=source))
        call("cmake", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
        call("cmake", "--build", ".", cwd=tmp_path)
    else:
        flags = call("pkg-config", "--cflags", "--libs", "render", env=env).split()
        call("cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror", source, *flags, "-o", tmp_path / "example")
    out = render.job(JOB)
    mean = np.mean([np.array(Image.open(out / f"{index}.png")) for index in range(4)])
    printed = call(tmp_path / "example", render.folder / "job.yaml", env=env)
    assert printed.startswith(f"image: 24 x 16 x 3, mean {mean:.3f}\nmask: 24 x 16 x 1")
