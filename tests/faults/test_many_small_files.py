"""After its first few hundred, a run writes small files without a name and links them in. Not every disk can."""

import pytest
from fault_kit import CHANGE, assert_finished, clean_set, make_job, need_strace, run, traced


@pytest.mark.parametrize("fault", [None, "error=EXDEV", "error=EEXIST", "signal=KILL:when=20"])
def test_the_set_is_the_same_whatever_becomes_of_the_links(render, fault):
    need_strace()
    render.write(make_job(count=200))
    clean = clean_set(render)
    flags = ["-e", "trace=linkat", *(["-e", f"inject=linkat:{fault}"] if fault else [])]
    done, calls = traced(render, flags, "job.yaml", "--out", "out", "--backend", "cpu", "--threads", "2")
    status = done.returncode
    assert any("linkat(" in call for call in calls)
    assert bool(status) == ("KILL" in (fault or ""))
    if status:
        assert run(render)["skipped"] > 256
    assert_finished(render.folder / "out", clean)
    render("verify", "out")


def test_linked_files_replace_older_ones(render):
    render.write(make_job(count=200))
    run(render)
    run(render, *CHANGE)
    assert_finished(render.folder / "out", clean_set(render, *CHANGE))
    assert run(render, *CHANGE)["written"] == 0
