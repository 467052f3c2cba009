"""Every pinned job on the GPU, in one process, which spares a start of CUDA for each."""

import json
import shutil
import sys

import pytest
from library_kit import EMULATED, renderset

from conftest import ROOT

sys.path.insert(0, str(ROOT / "tests" / "pins"))
from pin_kit import PINS, folder_sums, read_jobs  # noqa: E402


@pytest.mark.filterwarnings("ignore::renderset.RenderWarning")
def test_the_files_are_the_pinned_ones(render, gpu):
    sums = json.loads((PINS / "sums.json").read_text())
    renderset.load(PINS / "inputs.yaml").write(render.folder / "inputs", backend="cpu")
    out = render.folder / "out"
    for name, text in list(read_jobs().items())[-10 if EMULATED else 0 :]:
        assert renderset.load(render.write(text), threads=3).write(out, backend="cuda")["backend"] == "cuda"
        assert folder_sums(out) == sums[name], name
        shutil.rmtree(out)
