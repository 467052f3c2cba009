"""On a GPU, finished files wait in memory to be hashed side by side. The emulated one shows the same."""

import hashlib

import pytest

from conftest import manifest, snapshot

# Files too small to wait, files that wait, and under --memory 8M a few that outgrow their room on the way.
JOB = {
    "count": 47,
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
    for index in range(0, 47, 2):
        (out / f"{index}.ppm").unlink()
        (out / f"png/{index}.png").write_bytes(b"damaged")
    assert snapshot(emulated.job(JOB, *ON_GPU, **OPTIONS)) == whole


def test_a_held_file_that_cannot_be_placed_fails_alone(emulated):
    out = emulated.folder / "out"
    out.mkdir()
    (out / "png").symlink_to("missing")
    done = emulated(emulated.write(JOB), "--out", out, *ON_GPU, "--keep-going", status=1, **OPTIONS)
    assert "47 failed" in done.stderr
    assert len(list(out.glob("*.ppm"))) == 47
