"""Runs the Python that the manual shows. A page's blocks run in order; a word after `python` is what one needs."""

import re
import shutil

import pytest
from library_kit import EMULATED, run_python

from conftest import ROOT

BLOCK = re.compile(r"^```python ?(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
JOB_BLOCK = re.compile(r"^```yaml\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "import renderset" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.parametrize("need", ["", "torch", "gpu"])
def test_a_page(render, request, page, need):
    blocks = BLOCK.findall(page.read_text())
    if need:
        pytest.importorskip("torch")
        if need not in dict(blocks) or (need == "gpu" and EMULATED):
            pytest.skip(f"nothing here runs on {need}")
    if need == "gpu":
        request.getfixturevalue("gpu")
    shutil.copytree(ROOT / "jobs", render.folder / "jobs")
    if job := JOB_BLOCK.search(page.read_text()):
        render.write(job[1])
    run_python("".join(body for needs, body in blocks if needs in ("", need)), render.folder)
