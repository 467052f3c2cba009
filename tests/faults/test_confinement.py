"""Nothing makes render write or delete outside the output folder."""

import json
import os
import re
import shutil

import pytest
from fault_kit import CHANGE, assert_finished, assert_merge_is_clean, clean_set, make_job, run, run_shards

from conftest import snapshot


@pytest.fixture
def outside(render):
    """A folder beside `out`, with the names that render would tidy away. It must end as it began."""
    folder = render.folder / "outside"
    folder.mkdir()
    for name in ("precious", "temp-0", "staged-0", "journal-0", "shard-0-of-9", "labels.jsonl", "0001.ppm"):
        (folder / name).write_text("precious")

    def look():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}

    before = look()
    yield folder
    assert look() == before
    assert {path.name for path in render.folder.iterdir()} <= {"job.yaml", "out", "outside"}


def edit_lines(path, edit):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    edit(lines)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize("where", ["../outside", "a/../../outside", "{outside}", ".render", "./.render/work-all"])
@pytest.mark.parametrize("use", ["sink", "lines", "archive", "param", "set", "matrix"])
def test_paths_and_params(render, outside, use, where):
    where = where.format(outside=outside)
    job = make_job(count=1) | {"params": {"shade": 1, "dir": where if use == "param" else "fine"}}
    job["sinks"] = [{"path": {"sink": f"{where}/x.ppm", "lines": f"{where}/x.jsonl"}.get(use, "{dir}/x.ppm")}]
    if use == "archive":
        job["archive"] = {"path": where + "/{shard}.tar", "items": 1}
    if use == "matrix":
        job |= {"params": {"shade": 1}, "matrix": {"dir": ["fine", where]}}
    arguments = ["--set", f"dir={where}"] if use == "set" else []
    done = render(render.write(job), "--out", "out", *arguments, status=None)
    assert done.returncode in (1, 2)
    assert re.search(r"outside the output folder|keeps the name \.render|'\./.* has an empty part", done.stderr)


@pytest.mark.parametrize("link", ["part1", "meta", ".render", ".render/work-all"])
def test_a_link_in_a_folders_place_is_refused(render, outside, link):
    render.write(make_job("lines"))
    path = render.folder / "out" / link
    path.parent.mkdir(parents=True)
    path.symlink_to(outside)
    assert f"out/{link} is a symbolic link" in render("job.yaml", "--out", "out", status=1).stderr


def test_a_merge_follows_no_link(render, outside):
    render.write(make_job("lines"))
    run_shards(render, 2)
    (render.folder / "out/meta").symlink_to(outside)
    assert "out/meta is a symbolic link" in render("merge", "out", status=1).stderr


@pytest.mark.parametrize("target", ["precious", "new"])
def test_a_link_in_the_locks_place_is_refused(render, outside, target):
    render.write(make_job())
    (render.folder / "out/.render").mkdir(parents=True)
    (render.folder / "out/.render/lock").symlink_to(outside / target)
    assert "out/.render/lock" in render("job.yaml", "--out", "out", status=1).stderr


@pytest.mark.parametrize("target", ["precious", "new", ".", "hard", "pipe"])
def test_a_link_in_a_files_place_is_replaced_and_not_followed(render, outside, target):
    render.write(make_job("lines"))
    out = render.folder / "out"
    work = [f"work-all/{name}" for name in ("temp-0", "journal-0", "staged-0")]
    state = ["stamps-all", "retired.jsonl", "shard-0-of-2", "lines-0-of-2.0", "work-0-of-2", *work]
    for name in ["0001.png", "labels.jsonl", "manifest.jsonl", "SHA256SUMS"] + [f".render/{name}" for name in state]:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        if target == "pipe":
            os.mkfifo(out / name)
        elif target == "hard":
            os.link(outside / "precious", out / name)
        else:
            (out / name).symlink_to(outside / target)
    run(render)
    assert_finished(out, clean_set(render))


def test_the_output_folder_itself_may_be_a_link(render):
    render.write(make_job())
    (render.folder / "scratch").mkdir()
    (render.folder / "out").symlink_to("scratch")
    run(render)
    assert_finished(render.folder / "scratch", clean_set(render))


@pytest.mark.parametrize("arguments", [(), ("--only", "5"), ("--shard", "0/1")])
def test_an_edited_manifest(render, outside, arguments):
    render.write(make_job())
    run(render)
    out = render.folder / "out"

    def edit(lines):
        for number, path in enumerate(["../outside/precious", str(outside / "precious"), ".render/lock"], 1):
            lines[number]["path"] = path

    edit_lines(out / "manifest.jsonl", edit)
    assert "outside the output folder" in render("job.yaml", "--out", "out", *CHANGE, *arguments).stderr
    assert not any(b"precious" in content for content in snapshot(out).values())
    run(render, *CHANGE)
    assert_finished(out, clean_set(render, *CHANGE))


def test_a_count_edited_out_of_range_drops_no_entry(render):
    render.write(make_job("tar"))
    run(render)
    out = render.folder / "out"
    shutil.rmtree(out / ".render")
    edit_lines(out / "manifest.jsonl", lambda lines: lines[-1].update(items=2**32 - 1))
    run(render)
    assert_finished(out, clean_set(render))


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        (1, "into", "../outside/labels.jsonl"),
        (1, "into", "manifest.jsonl"),
        (1, "into", "0001.png"),
        (1, "path", "../outside/precious"),
        (3, "path", "../outside/precious"),
        (3, "sha256", "0" * 64),
        (0, "shard", 0),
        (0, "encoder", 99),
    ],
)
def test_an_edited_part(render, outside, line, key, value):
    render.write(make_job("lines"))
    run_shards(render, 2)
    out = render.folder / "out"
    before = snapshot(out)
    edit_lines(out / ".render/shard-1-of-2", lambda lines: lines[line].update({key: value}))
    assert "run shard 1/2 again" in render("merge", "out", status=1).stderr
    assert snapshot(out) == before
    run(render, "--shard", "1/2")
    assert_merge_is_clean(render)


@pytest.mark.parametrize("name", ["manifest.jsonl", ".render/shard-0-of-2"])
def test_a_newer_format_is_refused_and_kept(render, name):
    render.write(make_job("lines"))
    run_shards(render, 2)
    render("merge", "out")
    out = render.folder / "out"
    edit_lines(out / name, lambda lines: lines[0].update(format=2))
    before = snapshot(out), (out / name).read_bytes()
    job = ("job.yaml", "--out", "out", *CHANGE)
    commands = [("merge", "out"), (*job, "--shard", "0/2")]
    if name == "manifest.jsonl":
        commands += [job, (*job, "--force"), (*job, "--only", "1")]
    for command in commands:
        assert f"out/{name} has a format that is too new" in render(*command, status=1).stderr
        assert (snapshot(out), (out / name).read_bytes()) == before
