"""The layer lint passes on this tree, and catches what it is there for."""

import subprocess
import sys

import pytest

from conftest import ROOT


def check(root):
    command = [sys.executable, ROOT / "scripts" / "check-layers", root]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_this_tree():
    done = check(ROOT)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("path", "included", "complaint"),
    [
        ("pipeline/base/a.c", '"pipeline/job/job.h"', "pipeline/base may not include pipeline/job"),
        ("pipeline/cpu/a.h", '"cuda/device.h"', "pipeline/cpu may not include cuda"),
        ("pipeline/run/a.c", "<cuda_runtime_api.h>", "only cuda may include"),
        ("pipeline/base/a.c", '"../job/job.h"', "pipeline/base may not include"),
        ("pipeline/novel/a.c", "<stdio.h>", "pipeline/novel is in no layer"),
    ],
)
def test_a_breach_is_named(tmp_path, path, included, complaint):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f"#include {included}\n")
    done = check(tmp_path)
    assert done.returncode == 1
    assert complaint in done.stdout
