"""`archive`, read back by real readers."""

import gzip
import json
import tarfile

import pytest
from command_helpers import ARCHIVED, damage, keep_only_manifest, result, rewritten, tool

from conftest import manifest, snapshot

SHARDS = ["train-00.tar", "train-01.tar", "train-02.tar"]


def without_archive(job):
    return "".join(line for line in job.splitlines(keepends=True) if not line.startswith("archive"))


def test_tarfile_finds_the_plain_files_in_index_order_with_no_time_or_owner(render):
    out = render.job(ARCHIVED, "--threads", 5)
    plain = snapshot(render.job(without_archive(ARCHIVED), out="plain"))
    for shard, name in enumerate(SHARDS):
        with tarfile.open(out / name) as archive:
            indices = range(4 * shard, min(4 * shard + 4, 10))
            assert archive.getnames() == [f"{index:03}.{kind}" for index in indices for kind in ("png", "json")]
            for member in archive:
                assert archive.extractfile(member).read() == plain[member.name]
                assert (member.mtime, member.uid, member.gid, member.uname, member.gname) == (0, 0, 0, "", "")
    assert (out / "labels.jsonl").read_bytes() == plain["labels.jsonl"]


def test_gnu_tar_and_tarfile_read_long_and_foreign_names(render):
    # The lengths pass ustar's 100, and 1000, where a pax record's own length gains a digit.
    lengths = (99, 100, 101, 155, 256, 989, 990, 991, 992)
    names = [("d" * 49 + "/") * ((length - 5) // 50) + "n" * ((length - 5) % 50) + "x.ppm" for length in lengths]
    names += ["線 é.ppm", "線" * 40 + ".ppm"]
    job = {"ops": [{"op": "gradient", "size": 3}], "sinks": [{"path": name} for name in names]}
    plain = snapshot(render.job(job, out="plain"))
    path = render.job(job | {"archive": {"path": "all-{shard}.tar"}}) / "all-0.tar"
    with tarfile.open(path, encoding="utf-8") as archive:
        assert archive.getnames() == names
    (render.folder / "unpacked").mkdir()
    assert tool("tar", "--warning=no-timestamp", "-xf", path, "-C", render.folder / "unpacked").stderr == b""
    assert snapshot(render.folder / "unpacked") == {name: plain[name] for name in names}


def test_webdataset_groups_and_decodes_the_items(render):
    webdataset = pytest.importorskip("webdataset")
    out = render.job(ARCHIVED)
    samples = list(webdataset.WebDataset(f"{out}/train-{{00..02}}.tar", shardshuffle=False).decode("l8"))
    assert [sample["__key__"] for sample in samples] == [f"{index:03}" for index in range(10)]
    for index, sample in enumerate(samples):
        assert sample["json"]["index"] == index
        assert sample["png"][7, 0] == index * 20 + 5
        assert sample["png"][0, sample["json"]["params"]["x"]] == 255


def test_the_manifest_has_a_line_per_archive(render):
    out = render.job(ARCHIVED)
    labels, *archives = manifest(out)[1]
    assert (labels["path"], labels["lines"]) == ("labels.jsonl", 10)
    assert [(entry["path"], entry["index"], entry["items"]) for entry in archives] == list(
        zip(SHARDS, (0, 4, 8), (4, 4, 2), strict=True)
    )
    tool("sha256sum", "--strict", "-c", "SHA256SUMS", cwd=out)
    assert snapshot(render.job(ARCHIVED, "--threads", 7, "--memory", "1M", out="again")) == snapshot(out)


def test_verify_and_running_again(render):
    out = render.job(ARCHIVED)
    good = snapshot(out)
    assert result(render, "verify", keep_only_manifest(out, render.folder / "kept"), "--job", "job.yaml")["files"] == 4
    assert rewritten(render, ARCHIVED) == set()
    damage(out / SHARDS[0], 600)
    (out / SHARDS[2]).unlink()
    assert render("verify", out, status=1).stdout == f"changed: {SHARDS[0]}\nmissing: {SHARDS[2]}\n"
    assert rewritten(render, ARCHIVED) == {SHARDS[0], SHARDS[2]}
    assert snapshot(out) == good


def test_only_renders_the_whole_archives_that_hold_its_items(render):
    good = snapshot(render.job(ARCHIVED, out="whole"))
    out = render.job(ARCHIVED, "--only", 5)
    assert [path.name for path in out.glob("*.tar")] == [SHARDS[1]]
    assert (out / SHARDS[1]).read_bytes() == good[SHARDS[1]]
    assert rewritten(render, ARCHIVED, "--only", 9) == {SHARDS[2], "labels.jsonl"}
    assert [entry["path"] for entry in manifest(out)[1]] == ["labels.jsonl", *SHARDS[1:]]
    assert result(render, "verify", "whole", "--job", "job.yaml", "--only", 5)["files"] == 1
    assert snapshot(render.job(ARCHIVED)) == good


def test_more_items_redo_only_the_last_archive(render):
    render.job(ARCHIVED)
    assert rewritten(render, ARCHIVED, "--set", "count=12") == {SHARDS[2], "labels.jsonl"}


def test_a_gzipped_jsonl_file_holds_the_members_labels(render):
    out = render.job(ARCHIVED.replace("labels.jsonl", "labels.jsonl.gz"))
    lines = gzip.decompress((out / "labels.jsonl.gz").read_bytes()).splitlines()
    assert len(lines) == 10
    with tarfile.open(out / SHARDS[1]) as archive:
        assert [json.load(archive.extractfile(f"00{index}.json")) for index in range(4, 8)] == [
            json.loads(line) for line in lines[4:8]
        ]
