"""render diff, against images that the tests write themselves."""

import gzip
import shutil

import numpy as np
import pytest
from command_helpers import ARCHIVED, SMALL, damage, keep_only_manifest, result
from PIL import Image

from conftest import manifest


def save(path, samples, kind, maxval=255):
    """`samples` is rows x columns x channels; for P1 and P4, 1 is ink."""
    height, width, depth = samples.shape
    if kind == "png":
        Image.fromarray(samples.astype(np.uint8).squeeze(2) if depth == 1 else samples.astype(np.uint8)).save(
            path, "png"
        )
        return path
    header = f"{kind}\n# a remark\n{width} {height}\n" + ("" if kind in ("P1", "P4") else f"{maxval}\n")
    if kind == "P7":
        tuples = "RGB" if depth == 3 else "GRAYSCALE"
        header = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL {maxval}\nTUPLTYPE {tuples}\nENDHDR\n"
    if kind in ("P1", "P2", "P3"):
        body = " ".join(map(str, samples.flat)).encode() + b"\n"
    elif kind == "P4":
        body = np.packbits(samples[..., 0], axis=1).tobytes()
    else:
        body = samples.astype(">u2" if maxval > 255 else np.uint8).tobytes()
    content = header.encode() + body
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_one_picture_is_the_same_in_every_format(render, suffix):
    ink = np.random.default_rng(1).integers(0, 2, (5, 11, 1))
    gray = 255 * (1 - ink)
    rgb = gray.repeat(3, axis=2)
    reference = save(render.folder / "reference.png", rgb, "png")
    for kind, samples in {"P1": ink, "P2": gray, "P3": rgb, "P4": ink, "P5": gray, "P6": rgb, "P7": rgb}.items():
        other = save(render.folder / f"other{suffix}", samples, kind)
        assert render("diff", reference, other).stdout.endswith("the pixels are the same\n")
    render("diff", reference, save(render.folder / "deep", gray * 257, "P5", 65535))


@pytest.mark.parametrize(
    ("a_kind", "b_kind", "depth", "maxval"),
    [("P6", "png", 3, 255), ("P2", "P5", 1, 1023), ("P7", "P3", 3, 65535), ("png", "P7", 1, 255), ("P1", "P4", 1, 1)],
)
def test_the_count_the_first_pixel_and_the_largest_difference(render, a_kind, b_kind, depth, maxval):
    random = np.random.default_rng(maxval + depth)
    a, other = random.integers(0, maxval + 1, (2, 9, 13, depth))
    b = np.where(random.random(a.shape) < 0.1, other, a)
    rows, columns = (a != b).any(axis=2).nonzero()
    paths = save(render.folder / "a", a, a_kind, maxval), save(render.folder / "b", b, b_kind, maxval)
    found = result(render, "diff", *paths, status=1)
    assert found.pop("psnr") > 0
    assert found == {
        "sizes": [[13, 9], [13, 9]],
        "pixels": len(rows),
        "first": [columns[0], rows[0]],
        "largest": abs(a - b).max(),
        "maxval": maxval,
        "status": 1,
    }
    text = render("diff", *paths, status=1).stdout
    assert text.startswith(f"{len(rows)} of 117 pixels differ; the first is {columns[0]},{rows[0]}: ")


def test_images_of_two_sizes(render):
    a = save(render.folder / "a", np.zeros((2, 3, 1), int), "P2")
    b = save(render.folder / "b", np.zeros((3, 2, 1), int), "P2")
    assert render("diff", a, b, status=1).stdout.startswith("the sizes differ: 3 x 2 gray")
    assert result(render, "diff", a, b, status=1)["sizes"] == [[3, 2], [2, 3]]
    assert render("diff", a, a, "--quiet").stdout == ""


@pytest.mark.parametrize(
    ("other", "cause"),
    [("none.ppm", "no file or folder none.ppm"), (".", "not one of each"), ("text", "text"), ("cut", "cut")],
)
def test_what_cannot_be_compared_is_bad_usage(render, other, cause):
    good = save(render.folder / "good", np.zeros((4, 4, 3), int), "P6")
    render.write("hello", "text")
    render.write(good.read_bytes()[:-5], "cut")
    assert cause in result(render, "diff", good, other, status=2)["error"]


def test_folders_tell_the_files_the_params_and_the_pixels(render):
    a, b = render.job(SMALL, out="a"), render.job(SMALL, "--set", "level=7", out="b")
    levels = {entry["path"]: entry["params"]["level"] for entry in manifest(a)[1] if entry["path"][0] == "c"}
    printed = result(render, "diff", a, b, status=1)
    assert printed["files"] == 24
    assert [difference["path"] for difference in printed["differences"]] == [p for p in levels if levels[p] != 7]
    for difference in printed["differences"]:
        level = levels[difference["path"]]
        assert (difference["status"], difference["params"]) == ("changed", {"level": [level, 7]})
        assert (difference["largest"], difference["pixels"]) == (abs(level - 7), difference["sizes"][0][0] * 4)
    text = render("diff", a, b, status=1).stdout
    assert text.startswith(f"changed: c/0.pgm.gz\n  params: level {levels['c/0.pgm.gz']} -> 7\n  48 of 48 pixels")


def test_folders_are_compared_by_their_files_and_not_by_what_the_manifests_claim(render):
    render.job(SMALL, out="a")
    b = render.job(SMALL, out="b")
    assert render("diff", "a", "b").stdout == "0 of 24 files differ\n"
    damage(b / "a/1.ppm")
    (b / "b/2.png").unlink()
    lines = render("diff", "a", "b", status=1).stdout.splitlines()
    assert lines[0] == "changed: a/1.ppm"
    assert lines[1].startswith("  1 of 96 pixels differ; the first is 11,7")
    assert lines[2:] == ["only in a: b/2.png", "2 of 24 files differ"]


def test_a_manifest_stands_for_its_folder(render):
    kept = keep_only_manifest(render.job(SMALL), render.folder / "kept")
    assert "its manifest stands for them" in render("diff", kept, "out").stderr
    new = render.job(SMALL.replace("[12, 20]", "[12, 21]"), out="new")
    for other in (new, keep_only_manifest(new, render.folder / "kept too")):
        differences = result(render, "diff", kept, other, status=1)["differences"]
        assert len(differences) == 12
        assert differences[0] == {"path": "a/4.ppm", "status": "changed", "params": {"w": [20, 21]}}


def test_a_folder_without_a_manifest_counts_all_its_files(render):
    ignore = shutil.ignore_patterns("manifest.jsonl")
    plain = shutil.copytree(render.job(SMALL), render.folder / "plain", ignore=ignore)
    render("diff", "out", "plain")
    (plain / "a" / "odd\n\x1b[2J").write_text("")
    assert render("diff", "out", "plain", "--quiet", status=1).stdout == "only in plain: a/odd??[2J\n"
    assert result(render, "diff", "out", "plain", status=1)["differences"][0]["path"] == "a/odd\n\x1b[2J"


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("0.3", "0.1 + 0.2", "0.3 -> 0.30000000000000004"),
        ("[1, 2]", "big", '[1, 2] -> "big"'),
        ("1", "1e20", "1 -> 1e20"),
    ],
)
def test_changed_params_are_exact(render, old, new, shown):
    job = "params: {p: 0, q: 0}\nops: [{op: fill, size: 1, color: q}]\nsinks: [{path: a.ppm}]"
    render.job(job, "--set", f"p={old}", out="a")
    render.job(job, "--set", f"p={new}", "--set", "q=1", out="b")
    assert f"params: p {shown}, q 0 -> 1\n" in render("diff", "a", "b", status=1).stdout


@pytest.mark.parametrize("extension", ["png", "pgm.gz"])
def test_archives_are_compared_member_by_member(render, extension):
    job = ARCHIVED.replace("png", extension)
    render.job(job, out="a")
    render.job(job.replace("index * 20 + 5", "index * 20 + 5 + 3 * (index // 9)"), out="b")
    labels, archive = result(render, "diff", "a", "b", status=1)["differences"]
    assert (labels["path"], archive["path"]) == ("labels.jsonl", "train-02.tar")
    assert (archive["members"], archive["first_member"]) == (2, f"009.{extension}")
    assert (archive["pixels"], archive["largest"]) == (16 * 8 - 1, 3)
    assert f"  2 of 4 members differ; the first is 009.{extension}\n" in render("diff", "a", "b", status=1).stdout
