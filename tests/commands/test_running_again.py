"""A second run writes only what is missing, damaged or changed, and ends as a clean run would."""

import gzip
import json
import random
import shutil

import pytest
import yaml
from command_helpers import SMALL, SMALL_PATHS, damage, result, rewritten

from conftest import manifest, snapshot


def under(*folders):
    return {path for path in SMALL_PATHS if path[0] in folders}


def assert_as_a_clean_run(render, job, *arguments):
    shutil.rmtree(render.folder / "clean", ignore_errors=True)
    assert snapshot(render.folder / "out") == snapshot(render.job(job, *arguments, out="clean"))


def test_an_intact_set_is_left_alone(render):
    render.job(SMALL)
    assert rewritten(render, SMALL) == set()
    printed = result(render, "job.yaml", "--out", "out")
    assert (printed["written"], printed["skipped"], printed["bytes"]) == (0, 24, 0)


def test_missing_and_damaged_files_are_redone(render):
    out = render.job(SMALL)
    good = snapshot(out)
    (out / "a/1.ppm").unlink()
    damage(out / "b/2.png")
    (out / "c/3.pgm.gz").write_bytes(b"")
    (out / "a/4.ppm").write_bytes(good["a/4.ppm"] + b"\n")
    (out / "b/5.png").touch()
    assert rewritten(render, SMALL) == {"a/1.ppm", "b/2.png", "c/3.pgm.gz", "a/4.ppm"}
    assert snapshot(out) == good


@pytest.mark.parametrize("name", ["manifest.jsonl", "SHA256SUMS"])
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:200])])
def test_a_lost_or_cut_list_is_written_again(render, name, harm):
    out = render.job(SMALL)
    good = snapshot(out)
    harm(out / name)
    assert rewritten(render, SMALL) == set()
    assert snapshot(out) == good


@pytest.mark.parametrize(
    ("old", "new", "folders"),
    [
        ("color: white", "color: red", "b"),
        ("size: [w, 8]", "size: [w, 9]", "ab"),
        ("randrange(256)", "randrange(100)", "c"),
        ("seed: 3", "seed: 4", "bc"),
        ('.ppm"}', '.ppm", ascii: true}', "a"),
        ("ops:", "# a remark\nx-note: 1\nops:", ""),
        ("ops:\n", "  unused: 5\nops:\n", ""),
        ("ops:\n", "ops:\n  - {id: extra, op: noise, size: 4}\n", ""),
    ],
)
def test_an_edit_redoes_just_its_dependants(render, old, new, folders):
    render.job(SMALL)
    edited = SMALL.replace(old, new)
    assert rewritten(render, edited) == under(*folders)
    assert_as_a_clean_run(render, edited)


def test_reordered_keys_redo_nothing(render):
    good = snapshot(render.job(SMALL))
    assert rewritten(render, yaml.safe_dump(yaml.safe_load(SMALL), sort_keys=True)) == set()
    assert snapshot(render.folder / "out") == good


def test_a_changed_input_image_is_drawn_again(render):
    job = """
    count: 2
    ops:
      - {id: fixed, op: image, path: in.pgm}
      - {id: each, op: image, path: "in{index}.pgm"}
      - {id: other, op: fill, size: 2}
    sinks:
      - {input: fixed, path: "fixed{index}.pgm"}
      - {input: each, path: "each{index}.pgm"}
      - {input: other, path: "other{index}.ppm"}
    """
    for name in ("in", "in0", "in1"):
        render.write(b"P5\n2 1\n255\n\x10\x20", f"{name}.pgm")
    out = render.job(job)
    damage(render.folder / "in.pgm")
    assert rewritten(render, job) == {"fixed0.pgm", "fixed1.pgm"}
    damage(render.folder / "in1.pgm")
    assert rewritten(render, job) == {"each1.pgm"}
    assert (out / "each1.pgm").read_bytes()[-2:] == (out / "fixed0.pgm").read_bytes()[-2:] == b"\x10\x21"
    assert_as_a_clean_run(render, job)


def test_a_copy_without_the_working_state_is_checked_by_content(render):
    out = render.job(SMALL)
    copy = shutil.copytree(out, render.folder / "copy", ignore=shutil.ignore_patterns(".render"))
    damage(copy / "a/6.ppm")
    assert rewritten(render, SMALL, out="copy") == {"a/6.ppm"}
    assert snapshot(copy) == snapshot(out)


def test_force_writes_intact_files(render):
    good = snapshot(render.job(SMALL))
    assert rewritten(render, SMALL, "--force") == set(SMALL_PATHS)
    assert rewritten(render, SMALL, "--force", "--only", 2) == set(SMALL_PATHS[6:9])
    assert snapshot(render.folder / "out") == good


def test_only_keeps_the_other_entries(render):
    out = render.job(SMALL)
    _, old = manifest(out)
    edited = SMALL.replace("color: white", "color: red")
    assert rewritten(render, edited, "--only", "1,5-6") == {"b/1.png", "b/5.png", "b/6.png"}
    _, new = manifest(render.job(edited, out="new"))
    assert manifest(out)[1] == [(new if entry["index"] in (1, 5, 6) else old)[i] for i, entry in enumerate(old)]
    render("verify", out)
    assert rewritten(render, edited) == {f"b/{index}.png" for index in (0, 2, 3, 4, 7)}
    assert_as_a_clean_run(render, edited)


@pytest.mark.parametrize("seed", range(3))
def test_subsets_in_any_order_add_up_to_the_whole(render, seed):
    job = SMALL + "  - {input: stroke, path: labels.jsonl}\n"
    indices = random.Random(seed).sample(range(8), 8)
    for start in range(0, 8, 3):
        out = render.job(job, "--only", ",".join(map(str, indices[start : start + 3])))
        lines = (out / "labels.jsonl").read_text().splitlines()
        assert [json.loads(line)["index"] for line in lines] == sorted(indices[: start + 3])
    render("verify", out, "--job", "job.yaml")
    assert rewritten(render, job) <= {"labels.jsonl"}
    assert_as_a_clean_run(render, job)


@pytest.mark.parametrize(("name", "unpack"), [("labels.jsonl", bytes), ("labels.jsonl.gz", gzip.decompress)])
def test_only_keeps_the_other_lines_of_a_jsonl_file(render, name, unpack):
    job = SMALL + f"  - {{input: stroke, path: {name}}}\n"
    edited = job.replace("color: white", "color: red")

    def colors(out):
        return [json.loads(line)["shapes"][0]["color"] for line in unpack((out / name).read_bytes()).splitlines()]

    render.job(job)
    out = render.job(edited, "--only", "2,7")
    assert colors(out) == [[255, 0, 0] if index in (2, 7) else [255, 255, 255] for index in range(8)]
    render("verify", out)
    assert colors(render.job(edited)) == [[255, 0, 0]] * 8
    assert_as_a_clean_run(render, edited)


def test_files_no_longer_made_are_reported_and_stay(render):
    out = render.job(SMALL)
    (out / "notes.txt").write_text("mine")
    before = snapshot(out)
    done = render(render.write(SMALL.replace("[12, 20]", "[12]")), "--out", out)
    assert "12 files that the job no longer makes" in done.stderr
    assert "a/4.ppm" in done.stderr
    assert [entry["path"] for entry in manifest(out)[1]] == SMALL_PATHS[:12]
    assert all(snapshot(out)[path] == before[path] for path in (*SMALL_PATHS, "notes.txt"))
    render("verify", out)


def test_a_longer_job_adds_only_the_new_items(render):
    render.job(SMALL)
    longer = SMALL.replace("[12, 20]", "[12, 20, 9]")
    assert {path[2:].split(".")[0] for path in rewritten(render, longer)} == {"8", "9", "10", "11"}
    assert_as_a_clean_run(render, longer)
