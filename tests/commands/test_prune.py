"""--prune deletes what runs left out of the manifest, if it is as they wrote it, and nothing else."""

import shutil

import pytest
from command_helpers import damage, result

from conftest import snapshot

JOB = {
    "count": 4,
    "params": {"name": "a"},
    "ops": [{"op": "noise", "size": 4}],
    "sinks": [{"path": "{name}/{index}.png"}, {"path": "{name}.jsonl"}],
}


def run(render, *arguments, status=0):
    return result(render, "job.yaml", "--out", "out", *arguments, status=status)


def assert_holds_just(render, *arguments, also=()):
    clean = snapshot(render.job((render.folder / "job.yaml").read_bytes(), *arguments, out="clean"))
    assert set(snapshot(render.folder / "out")) == set(clean) | set(also)
    render("verify", "out")


@pytest.mark.parametrize("archive", [{}, {"archive": {"path": "{name}{shard}.tar", "items": 2}}])
def test_leftovers_of_this_run_and_of_earlier_ones_go(render, archive):
    render.write(JOB | archive)
    for name in "abab":
        assert "pruned" not in run(render, "--set", f"name={name}")
    assert run(render, "--set", "name=c", "--prune")["pruned"] == (6 if archive else 10)
    assert_holds_just(render, "--set", "name=c")
    assert sorted(path.name for path in (render.folder / "out/.render").iterdir()) == ["lock", "stamps-all"]


def test_it_works_where_there_is_nothing_to_write_and_in_a_copy(render):
    render.write(JOB)
    render("job.yaml", "--out", "first")
    assert "--prune" in render("job.yaml", "--out", "first", "--set", "count=2").stderr
    shutil.copytree(render.folder / "first", render.folder / "out")
    run(render, "--set", "count=2")
    done = run(render, "--set", "count=2", "--prune")
    assert (done["written"], done["pruned"]) == (0, 2)
    assert_holds_just(render, "--set", "count=2")


def test_changed_files_links_and_the_users_own_stay(render):
    render.write(JOB)
    run(render)
    out = render.folder / "out"
    shutil.copy(out / "a/3.png", out / "a/copy.png")
    damage(out / "a/0.png")
    (out / "a/1.png").rename(render.folder / "outside.png")
    (out / "a/1.png").symlink_to("../../outside.png")
    done = render("job.yaml", "--out", "out", "--set", "name=b", "--prune")
    assert "out/a/0.png has changed" in done.stderr and "3 pruned" in done.stderr
    assert_holds_just(render, "--set", "name=b", also=["a/0.png", "a/1.png", "a/copy.png"])


def test_a_file_that_is_back_in_the_manifest_stays(render):
    render.write(JOB)
    run(render)
    run(render, "--set", "count=1")
    assert run(render, "--set", "count=3", "--prune")["pruned"] == 1
    assert run(render, "--set", "count=3", "--only", 0, "--prune")["pruned"] == 0
    assert {"a/1.png", "a/2.png"} <= set(snapshot(render.folder / "out"))


def test_a_failed_run_prunes_nothing_and_a_later_one_prunes_what_it_left(render):
    render.write(JOB | {"params": {"name": "a", "bad": 9, "unused": "1 / (index - bad)"}})
    run(render)
    for name, flags in (("b", []), ("c", ["--keep-going"])):
        assert (
            run(render, "--set", f"name={name}", "--set", "bad=3", "--threads", 1, "--prune", *flags, status=1)[
                "pruned"
            ]
            == 0
        )
    assert {"a/0.png", "b/0.png", "c/0.png"} <= set(snapshot(render.folder / "out"))
    run(render, "--set", "name=d", "--prune")
    assert_holds_just(render, "--set", "name=d")


def test_shards_are_pruned_by_their_merge(render):
    render.write(JOB)
    run(render)
    for name, count in (("b", 2), ("c", 2), ("d", 3)):
        for number in range(count):
            run(render, "--set", f"name={name}", "--shard", f"{number}/{count}")
    assert "merge" in run(render, "--shard", "0/3", "--prune", status=2)["error"]
    assert result(render, "merge", "out", "--prune")["pruned"] == 13
    assert_holds_just(render, "--set", "name=d")


def test_a_leftover_that_the_job_reads_is_spared(render):
    render.job(JOB)
    (render.folder / "link").symlink_to("out/a")
    render.write({"ops": [{"op": "image", "path": "link/2.png"}], "sinks": [{"path": "b.png"}]})
    assert run(render, "--prune")["pruned"] == 4 and run(render, "--prune")["pruned"] == 0
    assert (render.folder / "out/a/2.png").exists()
    render.write({"ops": JOB["ops"], "sinks": [{"path": "b.png"}]})
    assert run(render, "--prune")["pruned"] == 1
