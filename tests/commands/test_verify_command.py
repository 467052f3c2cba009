"""render verify, with and without --job."""

import pytest
from command_helpers import SMALL, damage, keep_only_manifest, result

from conftest import snapshot


def everything(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in (folder, *folder.rglob("*"))}


def test_an_intact_set_passes(render):
    out = render.job(SMALL)
    (out / "notes.txt").write_text("not ours")
    done = render("verify", "out")
    assert (done.stdout, done.stderr) == ("", "out: 24 files checked, all as the manifest says\n")
    assert result(render, "verify", out) == {"differences": [], "files": 24, "status": 0}


def test_each_missing_or_changed_file_is_named(render):
    out = render.job(SMALL)
    (out / "a/7.ppm").unlink()
    damage(out / "b/2.png")
    (out / "c/0.pgm.gz").unlink()
    (out / "c/0.pgm.gz").mkdir()
    done = render("verify", out, "--quiet", status=1)
    assert (done.stdout, done.stderr) == ("missing: a/7.ppm\nchanged: b/2.png\nunreadable: c/0.pgm.gz\n", "")
    assert result(render, "verify", out, status=1)["differences"][1] == {"path": "b/2.png", "status": "changed"}


def test_a_set_larger_than_one_round_of_checks(render):
    out = render.job({"count": 2048, "ops": [{"op": "fill", "size": 1}], "sinks": [{"path": "{index}.ppm"}]})
    for index in (1023, 1024, 2047):
        damage(out / f"{index}.ppm")
    printed = result(render, "verify", out, status=1)
    assert [difference["path"] for difference in printed["differences"]] == ["1023.ppm", "1024.ppm", "2047.ppm"]
    assert printed["files"] == 2048


def test_a_manifest_that_lost_lines_does_not_pass(render):
    path = render.job(SMALL) / "manifest.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:-1]))
    assert render("verify", "out", status=1).stdout == "changed: SHA256SUMS\n"
    path.write_text("".join(lines)[:-30])
    assert "manifest.jsonl" in render("verify", "out", status=1).stderr
    path.unlink()
    assert "manifest.jsonl" in result(render, "verify", "out", status=1)["error"]


def test_a_job_is_checked_against_the_manifest_alone_and_nothing_is_written(render):
    kept = keep_only_manifest(render.job(SMALL, out="first"), render.folder / "kept")
    before = everything(render.folder)
    done = render("verify", "kept", "--job", "job.yaml")
    assert (done.stdout, done.stderr) == ("", "kept: 24 files rendered again, all as the manifest says\n")
    assert everything(render.folder) == before
    assert len(result(render, "verify", kept, status=1)["differences"]) == 24


def test_drift_is_named_in_a_fixed_order(render):
    out = render.job(SMALL)
    good = snapshot(out)
    render.write(SMALL.replace("color: white", "color: red").replace("c/{index}", "d/{index}"))
    expected = [
        f"{how}: {path.format(index)}"
        for how, path in (("changed", "b/{}.png"), ("not made", "c/{}.pgm.gz"), ("unlisted", "d/{}.pgm.gz"))
        for index in range(8)
    ]
    assert render("verify", out, "--job", "job.yaml", "--threads", 7, status=1).stdout.splitlines() == expected
    assert snapshot(out) == good


def test_only_and_set_apply_to_the_job(render):
    out = render.job(SMALL + "  - {input: stroke, path: labels.jsonl}\n", "--set", "seed=9")
    render("verify", out, "--job", "job.yaml", status=1)
    assert result(render, "verify", out, "--job", "job.yaml", "--set", "seed=9")["files"] == 25
    assert result(render, "verify", out, "--job", "job.yaml", "--set", "seed=9", "--only", "2-3")["files"] == 6


def test_a_sink_to_standard_output_stays_out_of_the_result(render):
    render.write(SMALL + '  - {input: sky, path: "-", format: ppm}\n')
    render("job.yaml", "--out", "out")
    assert result(render, "verify", "out", "--job", "job.yaml") == {"differences": [], "files": 24, "status": 0}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "there is no folder nowhere"),
        (["job.yaml"], "job.yaml is a file"),
        (["out", "--only", "1"], "--only needs --job"),
        (["out", "--backend", "cpu"], "--backend needs --job"),
        (["out", "--job", "none.yaml"], "none.yaml"),
    ],
)
def test_bad_usage(render, arguments, cause):
    render.job(SMALL)
    assert cause in result(render, "verify", *arguments, status=2)["error"]
