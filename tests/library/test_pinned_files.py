"""The pinned jobs through the library. On the GPU that is all of them, as one process spares CUDA's starts."""

import json
import shutil

import pytest
from library_kit import EMULATED, pin_kit, renderset

from conftest import RENDER


@pytest.mark.filterwarnings("ignore::renderset.RenderWarning")
@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_files_are_the_pinned_ones(render, request, backend):
    if backend == "cuda":
        request.getfixturevalue("gpu")
    sums = json.loads((pin_kit.PINS / "sums.json").read_text())
    pin_kit.write_inputs(RENDER, render.folder)
    out = render.folder / "out"
    jobs = list(pin_kit.read_jobs().items())
    if backend == "cpu" or EMULATED:
        jobs = [(name, text) for name, text in jobs if name.startswith("scene-")]
    for name, text in jobs:
        assert renderset.load(render.write(text), threads=3).write(out, backend=backend)["backend"] == backend
        assert pin_kit.folder_sums(out) == sums[name], name
        shutil.rmtree(out)
