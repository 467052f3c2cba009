"""Everything in tests/cases: good/NAME.yaml gives the sums in NAME.sha256, and bad/NAME.yaml is refused."""

import gzip
import hashlib
import re

import pytest

from conftest import ROOT, snapshot

CASES = ROOT / "tests" / "cases"


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize("sums", sorted(CASES.glob("good/*.sha256")), ids=lambda path: path.stem)
def test_good_case(render, request, sums, backend):
    if backend == "cuda":
        request.getfixturevalue("gpu")
    job = ROOT / "jobs" / "demo.yaml" if sums.stem == "demo" else sums.with_suffix(".yaml")
    render(job, "--out", "out", "--backend", backend)
    files = snapshot(render.folder / "out")
    del files["manifest.jsonl"], files["SHA256SUMS"]
    found = {
        name: hashlib.sha256(gzip.decompress(data) if name.endswith(".gz") else data).hexdigest()
        for name, data in files.items()
    }
    assert found == {line[66:]: line[:64] for line in sums.read_text("utf-8").splitlines()}


@pytest.mark.parametrize("job", sorted(CASES.glob("bad/*.yaml")), ids=lambda path: path.stem)
def test_bad_case(render, job):
    expected = re.search(r"# expect: (.*)", job.read_text("utf-8"))[1].strip()
    done = render(job, status=2)
    # Only the messages count: the file's name and the quoted line may hold the word too.
    messages = re.findall(rf"{re.escape(job.name)}:\d+:\d+: error: (.*)", done.stderr)
    assert expected.lower() in " ".join(messages).lower().replace(",", ""), done.stderr
    assert not list(render.folder.iterdir())
