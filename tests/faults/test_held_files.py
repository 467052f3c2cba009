"""On a GPU, a batch's files are hashed side by side, where they were copied to. The emulated one shows the same."""

import hashlib

import pytest

from conftest import manifest, snapshot

# Enough for batches of eight items, but under --memory 8M some are too short for their files to wait. Past 256 files,
# they are linked in and not renamed.
JOB = {
    "count": 97,
    "ops": [{"op": "noise", "size": ["20 + index * 37 % 200", 100]}],
    "sinks": [{"path": "{index}.ppm"}, {"path": "png/{index}.png"}, {"path": "{index}.json"}],
}
# Without the SHA instructions, AVX2 pays too.
OPTIONS = {"env": {"RENDER_ISA": "avx2"}}
ON_GPU = ("--backend", "cuda", "--threads", 2)


@pytest.mark.parametrize("memory", ["8M", "1G"])
def test_held_files_have_their_own_sums(render, emulated, memory):
    out = emulated.job(JOB, *ON_GPU, "--memory", memory, **OPTIONS)
    assert snapshot(out) == snapshot(render.job(JOB, "--backend", "cpu", out="cpu"))
    for entry in manifest(out)[1]:
        assert entry["sha256"] == hashlib.sha256((out / entry["path"]).read_bytes()).hexdigest()


def test_held_files_among_intact_ones_are_all_listed(emulated):
    out = emulated.job(JOB, *ON_GPU, **OPTIONS)
    whole = snapshot(out)
    for index in range(0, 97, 2):
        (out / f"{index}.ppm").unlink()
        (out / f"png/{index}.png").write_bytes(b"damaged")
    assert snapshot(emulated.job(JOB, *ON_GPU, **OPTIONS)) == whole


def test_a_held_file_that_cannot_be_placed_fails_alone(emulated):
    out = emulated.folder / "out"
    out.mkdir()
    (out / "png").symlink_to("missing")
    done = emulated(emulated.write(JOB), "--out", out, *ON_GPU, "--keep-going", status=1, **OPTIONS)
    assert "97 failed" in done.stderr
    assert len(list(out.glob("*.ppm"))) == 97
