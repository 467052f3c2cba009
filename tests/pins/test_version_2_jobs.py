"""Some items of each ready-made version 2 job keep their bytes, however the run is set up.

words.yaml is left out: its pixels follow the fonts that the machine has.
"""

import json
import os

import pytest
from pin_kit import PINS, folder_sums

from conftest import ROOT

PINNED = json.loads((PINS / "version_2_sums.json").read_text())
SETUPS = {
    "plain": [],
    "unfused": ["--no-fuse"],
    "one-thread": ["--threads", 1],
    "little-memory": ["--threads", 3, "--memory", "16M"],
}
if "RENDER_SANITIZED" in os.environ:  # all would take minutes
    SETUPS = {"little-memory": SETUPS["little-memory"]}


def sums(render, name, *flags):
    render(ROOT / "jobs" / f"{name}.yaml", "--out", name, "--only", PINNED[name]["only"], *flags)
    return folder_sums(render.folder / name)


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("name", PINNED)
def test_cpu(render, name, setup):
    assert sums(render, name, "--backend", "cpu", *SETUPS[setup]) == PINNED[name]["sums"]


@pytest.mark.parametrize("name", PINNED)
def test_gpu(render, gpu, name):
    assert sums(render, name, "--backend", "cuda") == PINNED[name]["sums"]
