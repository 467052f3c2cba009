"""manifest.jsonl and SHA256SUMS, and the promise that they and every file are the same everywhere."""

import hashlib
import json
import shutil
from pathlib import Path

import jsonschema
import pytest
from command_helpers import ARCHIVED, SMALL, SMALL_PATHS, result, tool

from conftest import ROOT, manifest, snapshot

THOUSAND = """\
seed: 11
matrix:
  w: [17, 24]
  turn: {range: [0, 2.5, 0.5]}
count: 100
params:
  spread: normal(3, 0.5)
  ink: choice(white, indigo, "#123456")
ops:
  - {id: sky, op: gradient, size: [w, 12], colors: [ink, black]}
  - {id: rays, op: line, repeat: 3, from: [8, 6], to: [8 + 9 * cos(turn * 50 + i), spread], antialias: true}
  - {id: soft, op: blur, sigma: 0.7}
  - {id: grain, op: noise, size: [w, 5], type: gray, maxval: 1023}
sinks:
  - {input: soft, path: "{turn:.2f}/{index:04}.png"}
  - {input: grain, path: "grain/{index:04}.pgm.gz", ascii: true}
  - {input: rays, path: labels.jsonl}
"""


def test_the_manifest_lists_every_file_in_index_order(render):
    out = render.job(SMALL, "--threads", 5)
    header, entries = manifest(out)
    files = snapshot(out)
    assert header.keys() == {"format", "job", "encoder", "items"}
    assert (header["format"], header["items"]) == (1, 8)
    assert [entry["path"] for entry in entries] == SMALL_PATHS
    assert files.keys() == {*SMALL_PATHS, "manifest.jsonl", "SHA256SUMS"}
    for place, entry in enumerate(entries):
        content = files[entry["path"]]
        assert (entry["bytes"], entry["sha256"]) == (len(content), hashlib.sha256(content).hexdigest())
        assert entry["index"] == place // 3
        assert entry["params"].keys() == {"w", "level"}
        assert entry["params"]["w"] == (12 if entry["index"] < 4 else 20)
    assert files["SHA256SUMS"].decode() == "".join(f"{entry['sha256']}  {entry['path']}\n" for entry in entries)


def test_sha256sum_and_verify_read_awkward_names(render):
    names = ["two words", " space first", "*star", "-dash", 'say "so"', "it's", "線", "50%s", "$(true)"]
    out = render.job(
        {"ops": [{"op": "fill", "size": 2}], "sinks": [{"path": f"{name}.ppm"} for name in names]},
    )
    assert [entry["path"] for entry in manifest(out)[1]] == [f"{name}.ppm" for name in names]
    assert tool("sha256sum", "--strict", "-c", "SHA256SUMS", cwd=out).stdout.count(b": OK\n") == len(names)
    assert result(render, "verify", out)["files"] == len(names)


@pytest.mark.parametrize("job", [SMALL, ARCHIVED], ids=["files", "archives"])
def test_every_line_fits_the_schema(render, job):
    schema = json.loads((ROOT / "schemas/manifest.schema.json").read_text())
    validator = jsonschema.Draft7Validator(schema)
    header, entries = manifest(render.job(job))
    for line in (header, *entries):
        validator.validate(line)
        assert any(line.keys() <= kind["properties"].keys() for kind in schema["oneOf"])
    assert not validator.is_valid(entries[0] | {"sha256": "abc"})
    assert not validator.is_valid(entries[0] | {"bytes": -1})
    assert not validator.is_valid(header | {"format": 2})


def test_the_jobs_digest_follows_its_meaning(render):
    def digest(job, *arguments):
        return manifest(render.job(job, *arguments))[0]["job"]

    first = digest(SMALL)
    assert digest("# a remark\n" + SMALL.replace("size: [w, 8]", "size: [ w,8 ]")) == first
    assert digest(SMALL, "--set", "seed=4") == digest(SMALL.replace("seed: 3", "seed: 4")) != first


def thousand(render, *arguments, out):
    printed = result(render, render.write(THOUSAND), "--out", out, *arguments)
    assert (printed["items"], printed["written"]) == (1000, 2001)
    return printed["backend"], snapshot(render.folder / out)


def test_a_thousand_items_are_the_same_at_any_thread_and_stream_count(render):
    first = thousand(render, "--backend", "cpu", "--threads", 1, "--streams", 1, out="one")
    assert thousand(render, "--backend", "cpu", "--threads", 7, "--streams", 8, out="many") == first


def test_a_thousand_items_are_the_same_in_another_folder_locale_and_time_zone(render):
    if not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("no locale sources")
    # German writes 0,5. Latin-1 compiles far quicker than UTF-8.
    tool("localedef", "-i", "de_DE", "-f", "ISO-8859-1", render.folder / "de_DE")
    env = {"LOCPATH": str(render.folder), "LC_ALL": "de_DE", "TZ": "XXX-13:45"}
    assert tool("locale", "decimal_point", env=env | {"PATH": "/usr/bin:/bin"}).stdout == b",\n"
    _, first = thousand(render, out="here")
    elsewhere = render.folder / "ein Ordner" / "größer"
    elsewhere.mkdir(parents=True)
    shutil.copy(render.folder / "job.yaml", elsewhere / "other name.yml")
    render("other name.yml", cwd=elsewhere, env=env)
    assert snapshot(elsewhere / "out" / "other name") == first


@pytest.mark.parametrize("streams", [1, 8])
def test_a_thousand_items_are_the_same_on_the_gpu(render, gpu, streams):
    _, on_cpu = thousand(render, "--backend", "cpu", out="cpu")
    assert thousand(render, "--backend", "cuda", "--streams", streams, out="cuda") == ("cuda", on_cpu)
