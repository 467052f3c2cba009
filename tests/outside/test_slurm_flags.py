"""Which of the user's flags cluster/submit-slurm hands to which job, seen by a stand-in for sbatch."""

import os
import subprocess

import pytest

from conftest import RENDER, ROOT

PER_GPU = [
    "--cpus-per-gpu=4",
    "--mem-per-gpu=8G",
    "--gpu-bind=closest",
    "--gpu-freq=high",
    "--gres-flags=enforce-binding",
]


def submit(folder, *flags, **env):
    """The words and SBATCH_ variables of the array's submission, and of the merge's."""
    scripts = {
        "sbatch": 'cat >/dev/null; echo "$@" $(env | grep ^SBATCH_) >>calls; echo 77',
        "sinfo": "echo 'a* gpu:2'",
    }
    for name, body in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    env = {"PATH": f"{folder}:{os.environ['PATH']}", "RENDER": str(RENDER)} | env
    subprocess.run([ROOT / "cluster/submit-slurm", *flags, "4", "job.yaml", "out"], cwd=folder, env=env, check=True)
    return [line.split() for line in (folder / "calls").read_text().splitlines()]


def test_the_merge_waits_for_the_array_alone_and_has_no_gpu(tmp_path):
    array, merge = submit(tmp_path, "--dependency=afterok:5", "--time=9", *PER_GPU)
    assert {"--dependency=afterok:5", "--time=9", "--gres=gpu:1", *PER_GPU} <= set(array)
    assert [word for word in merge if word.startswith("--dependency")] == ["--dependency=afterok:77"]
    assert "--time=9" in merge
    assert not [word for word in merge if "gpu" in word or "gres" in word]


@pytest.mark.parametrize("flag", ["--gpus=2", "--gpus-per-task=2", "--gres=none", "--ntasks-per-gpu=1"])
def test_the_users_count_of_gpus_stands(tmp_path, flag):
    array, merge = submit(tmp_path, flag)
    assert flag in array and flag not in merge and "--gres=gpu:1" not in array


def test_variables_count_as_flags(tmp_path):
    array, merge = submit(tmp_path, SBATCH_GPUS="2", SBATCH_MEM_PER_GPU="8G", SBATCH_ACCOUNT="lab")
    assert "SBATCH_GPUS=2" in array and "--gres=gpu:1" not in array
    assert [word for word in merge if word.startswith("SBATCH_")] == ["SBATCH_ACCOUNT=lab"]
