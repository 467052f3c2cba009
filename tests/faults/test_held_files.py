"""Files that wait to be hashed side by side: a GPU's batch, a CPU's claim, and archives."""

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


@pytest.mark.parametrize("memory", ["16M", "1G"])
def test_copies_held_on_the_cpu_have_their_own_sums(render, memory):
    """Every tenth is too large to wait in 16M, and a folder is in one's way."""
    size = ["90 + index % 7", "3000 if index % 10 == 9 else 80"]
    job = JOB | {"ops": [{"op": "gradient", "size": size, "colors": ["red", ["index", 0, 0]]}]}
    flags = ("--backend", "cpu", "--threads", 1, "--keep-going", "--memory", memory)
    for out in ("held", "plain"):
        (render.folder / out / "40.ppm").mkdir(parents=True)
    held = render.job(job, *flags, out="held", status=1, **OPTIONS)
    plain = render.job(job, *flags, out="plain", status=1, env={"RENDER_ISA": "portable"})
    assert snapshot(held) == snapshot(plain)
    assert len(manifest(held)[1]) == 3 * 97 - 1
    for entry in manifest(held)[1]:
        assert entry["sha256"] == hashlib.sha256((held / entry["path"]).read_bytes()).hexdigest()


# Enough archives to fill the lanes of a vector, and several batches to each.
ARCHIVED = {
    "count": 290,
    "archive": {"path": "{shard}.tar", "items": 11},
    "ops": [{"op": "noise", "size": ["4 + index * 37 % 30", 6]}],
    "sinks": [{"path": "{index}.ppm"}, {"path": "{index}.json"}],
}
IN_SMALL_BATCHES = ("--backend", "cuda", "--threads", 12)


def test_archives_that_are_hashed_late_have_their_own_sums(render, emulated):
    out = emulated.job(ARCHIVED, *IN_SMALL_BATCHES, **OPTIONS)
    assert snapshot(out) == snapshot(render.job(ARCHIVED, "--backend", "cpu", out="cpu"))
    assert len(manifest(out)[1]) == 27
    for entry in manifest(out)[1]:
        assert entry["sha256"] == hashlib.sha256((out / entry["path"]).read_bytes()).hexdigest()


def test_a_fault_among_archives_that_are_hashed_late(render, emulated):
    job = ARCHIVED | {"ops": [{"op": "noise", "size": ["0 if index == 183 else 9", 6]}]}
    assert "item 183" in emulated(emulated.write(job), "--out", "out", *IN_SMALL_BATCHES, status=1, **OPTIONS).stderr
    out = emulated.job(job, *IN_SMALL_BATCHES, "--keep-going", status=1, **OPTIONS)
    assert snapshot(out) == snapshot(render.job(job, "--backend", "cpu", "--keep-going", out="cpu", status=1))
