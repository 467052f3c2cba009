"""Output folders that the first release left, with their working state, still verify, resume and merge."""

import json
import subprocess

import pytest
from pin_kit import PINS, folder_sums

pytestmark = pytest.mark.parametrize("kind", ["files", "tar"])


def unpack(render, history, kind):
    subprocess.run(["tar", "-xzf", PINS / "stored" / f"{history}-{kind}.tar.gz", "-C", render.folder], check=True)
    assert (render.folder / "out" / ".render").is_dir()


def resume(render, *arguments):
    return json.loads(render("job.yaml", "--out", "out", "--json", *arguments).stdout)


def assert_whole(render):
    assert folder_sums(render.folder / "out") == json.loads((render.folder / "sums.json").read_text())
    render("verify", "out")
    render("verify", "out", "--job", "job.yaml")


def test_a_finished_folder_needs_no_work(render, kind):
    unpack(render, "finished", kind)
    assert_whole(render)
    render("sheet", "out", "--out", "sheet.png")
    assert resume(render)["written"] == 0
    assert_whole(render)


@pytest.mark.parametrize("history", ["partial", "killed", "killed-update"])
def test_an_unfinished_folder_keeps_its_work(render, history, kind):
    unpack(render, history, kind)
    result = resume(render)
    assert result["skipped"] > 0
    assert_whole(render)


def test_shards_merge(render, kind):
    unpack(render, "shards", kind)
    render("merge", "out")
    assert_whole(render)


def test_a_killed_shard_resumes_and_merges_with_an_old_one(render, kind):
    unpack(render, "killed-shard", kind)
    render("merge", "out", status=1)
    assert resume(render, "--shard", "1/2")["written"] > 0
    render("merge", "out")
    assert_whole(render)
