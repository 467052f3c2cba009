"""Encoder 2: its sizes beside libpng's and zlib's, its frozen bits, and how a folder keeps track of it."""

import gzip
import hashlib
import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from conftest import manifest, snapshot

LOOKS = {
    "level": "op: gradient, colors: [navy, orange], to: [w - 1, 0]",
    "slanted": "op: gradient, colors: [navy, orange], to: [w - 1, h - 1]",
    "radial": "op: gradient, colors: [navy, orange], kind: radial",
    "fine": "op: checker, cell: 3, colors: [red, teal, gold, navy, white]",
    "coarse": "op: checker, cell: 32",
    "rings": "op: zone-plate",
    "bars": "op: bars",
    "grain": "op: noise, kind: gaussian, amount: 2, seed: 1",
    "words": "op: text, repeat: 20, at: [2, 10 * i], text: '{i}: a chunk is as many whole rows as fit, or one.'",
}
SINKS = {"png": "", "pnm": "", "pnm.gz": "", "ascii.pnm.gz": ", ascii: true"}


def looks_job(width, height, canvas, sinks=SINKS):
    return "\n".join(
        [f"version: 2\nparams: {{w: {width}, h: {height}}}\nops:"]
        + [f"  - {{id: {name}, {op}, size: [w, h], {canvas}}}" for name, op in LOOKS.items()]
        + ["sinks:"]
        + [f"  - {{input: {name}, path: {name}.{end}{keys}}}" for name in LOOKS for end, keys in sinks.items()]
    )


def assert_near(path, peer_nbytes, raw_nbytes):
    assert path.stat().st_size <= max(1.5 * peer_nbytes, 0.005 * raw_nbytes), (path.name, peer_nbytes)


@pytest.mark.skipif(not shutil.which("pnmtopng"), reason="no netpbm")
@pytest.mark.parametrize("kind", ["gray", "rgb"])
@pytest.mark.parametrize(
    "ramp",
    [
        {"colors": ["red", "white", "teal"], "from": [200.2, 0], "to": [500.5, 333]},
        {"colors": ["black", "white"], "kind": "radial"},
    ],
)
def test_a_gentle_ramp_is_not_taken_for_a_drawing(render, kind, ramp):
    ops = [{"op": "gradient", "size": [1001, 333], "type": kind} | ramp]
    out = render.job({"version": 2, "ops": ops, "sinks": [{"path": "a.png"}, {"path": "a.pnm"}]})
    peer = subprocess.run(["pnmtopng", "-force", "-compression=6", out / "a.pnm"], capture_output=True, check=True)
    assert (out / "a.png").stat().st_size <= 1.2 * len(peer.stdout)


@pytest.mark.skipif(not shutil.which("pnmtopng"), reason="no netpbm")
@pytest.mark.parametrize(
    ("width", "height", "canvas"),
    [
        (480, 200, "type: rgb"),
        (700, 400, "type: gray"),
        (300, 160, "maxval: 65535"),
        (5500, 6, "maxval: 65535"),
        (33, 17, "type: rgb"),
        (900, 300, "type: bit"),
    ],
)
def test_files_are_within_one_and_a_half_of_libpng_and_zlib(render, width, height, canvas):
    out = render.job(looks_job(width, height, canvas), "--backend", "cpu")
    for name in LOOKS:
        plain = (out / f"{name}.pnm").read_bytes()
        theirs = subprocess.run(["pnmtopng", "-force", "-compression=6"], input=plain, capture_output=True, check=True)
        assert_near(out / f"{name}.png", len(theirs.stdout), len(plain))
        decoded = subprocess.run(["pngtopam", out / f"{name}.png"], capture_output=True, check=True).stdout
        assert decoded == plain
        assert gzip.decompress((out / f"{name}.pnm.gz").read_bytes()) == plain
        for path in out.glob(f"{name}.*gz"):
            raw = gzip.decompress(path.read_bytes())
            assert_near(path, len(gzip.compress(raw, 6)), len(raw))


@pytest.mark.skipif(not shutil.which("pnmtopng"), reason="no netpbm")
@pytest.mark.parametrize(("width", "height"), [(1920, 200), (1001, 333)])
def test_a_narrow_16_bit_ramp_is_filtered(render, width, height):
    ramp = f"op: gradient, size: [{width}, {height}], maxval: 65535, colors: [black, white], to: [{width}/9, {height}]"
    out = render.job(f"version: 2\nops: [{{{ramp}}}]\nsinks: [{{path: a.png}}, {{path: a.ppm}}]")
    theirs = subprocess.run(["pnmtopng", "-force", "-compression=6", out / "a.ppm"], capture_output=True, check=True)
    assert_near(out / "a.png", len(theirs.stdout), (out / "a.ppm").stat().st_size)


@pytest.mark.parametrize("kind", ["gray", "rgb"])
def test_images_with_alpha_are_near_libpng_too(render, kind):
    job = looks_job(400, 240, f"type: {kind}, alpha: true", {"png": "", "npy": ""})
    out = render.job(job, "--backend", "cpu")
    for name in LOOKS:
        pixels = np.load(out / f"{name}.npy")
        with Image.open(out / f"{name}.png") as image:
            assert np.array_equal(np.asarray(image), pixels)
        theirs = io.BytesIO()
        Image.fromarray(pixels).save(theirs, "png", compress_level=6)
        assert_near(out / f"{name}.png", theirs.tell(), pixels.nbytes)


FRAMES = """
count: 2
ops:
  - {op: gradient, size: [1920, 1080]}
  - op: line
    repeat: 200
    per: [index]
    from: [randrange(1920), randrange(1080)]
    to: [randrange(1920), randrange(1080)]
    color: [randrange(256), randrange(256), randrange(256)]
sinks: [{path: "{index}.ppm.gz"}]
"""


def test_frames_are_no_larger_than_under_encoder_1(render):
    first = render.job(FRAMES, "--backend", "cpu", out="first")
    second = render.job("version: 2" + FRAMES, "--backend", "cpu", out="second")
    for name in ("0.ppm.gz", "1.ppm.gz"):
        assert gzip.decompress((first / name).read_bytes()) == gzip.decompress((second / name).read_bytes())
        assert (second / name).stat().st_size <= (first / name).stat().st_size


FROZEN = {
    (640, 300, "type: rgb"): "a251d4e8519874c2",
    (1100, 250, "type: gray"): "996859bdf5a8665e",
    (210, 220, "maxval: 1023"): "65cddb12915c4510",
    (150, 100, "maxval: 65535, alpha: true"): "f3107c7709298b1c",
    (2100, 130, "type: bit"): "282a2616c5f7cb4f",
    (19, 11, "type: gray, alpha: true"): "f0ab6c4a7d5fec57",
}


def frozen_digest(render, case, *arguments, **options):
    sinks = {"png": "", "pam.gz": ""} if "alpha" in case[2] else SINKS
    out = render.job(looks_job(*case, sinks), *arguments, **options)
    return hashlib.sha256((out / "SHA256SUMS").read_bytes()).hexdigest()[:16]


@pytest.mark.parametrize("isa", ["portable", "avx2", "best"])
@pytest.mark.parametrize("case", FROZEN)
def test_the_bits_are_frozen(render, case, isa):
    assert frozen_digest(render, case, "--backend", "cpu", env={"RENDER_ISA": isa}) == FROZEN[case]


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("case", FROZEN)
def test_the_gpu_gives_the_frozen_bits(render, case):
    assert frozen_digest(render, case, "--backend", "cuda") == FROZEN[case]


def test_chunks_follow_from_the_image_alone(render):
    shrunk = "version: 2\nops: [{op: checker, size: 3000, cell: 70}, {op: resize, to: 200}]\nsinks: [{path: a.png}]"
    copied = "version: 2\nops: [{op: image, path: shrunk/a.png}]\nsinks: [{path: a.png}]"
    expected = (render.job(shrunk, out="shrunk") / "a.png").read_bytes()
    assert (render.job(copied, out="copied") / "a.png").read_bytes() == expected


SMALL = """
count: 4
ops: [{op: text, size: [200, 40], repeat: 4, at: [0, 10 * i], text: "item {index} item {index}"}]
sinks: [{path: "{index}.png"}, {path: "{index}.zlib.png", compression: 6}, {path: labels.jsonl.gz}]
"""


def test_a_folder_names_its_encoder_and_a_rerun_follows_the_version(render):
    first = snapshot(render.job(SMALL))
    assert manifest(render.folder / "out")[0]["encoder"] == 1
    second = snapshot(render.job("version: 2" + SMALL))
    assert manifest(render.folder / "out")[0]["encoder"] == 2
    assert second == snapshot(render.job("version: 2" + SMALL, out="clean"))
    assert len(second["0.png"]) < len(first["0.png"])
    assert second["0.zlib.png"] == first["0.zlib.png"]
    assert snapshot(render.job(SMALL)) == first


def test_merged_shards_name_their_encoder(render):
    for shard in ("0/2", "1/2"):
        render.job("version: 2" + SMALL, "--shard", shard)
    render("merge", "out")
    assert snapshot(render.folder / "out") == snapshot(render.job("version: 2" + SMALL, out="whole"))


def test_shards_of_two_encoders_do_not_merge(render):
    render.job(SMALL, "--shard", "0/2")
    render.job("version: 2" + SMALL, "--shard", "1/2")
    assert "different jobs" in render("merge", "out", status=1).stderr


def ramps(widths, sink="path: '{index}.png'"):
    return f"matrix: {{w: {widths}}}\nops: [{{op: gradient, size: [w, 3], maxval: 65535}}]\nsinks: [{{{sink}}}]\n"


@pytest.mark.parametrize("verb", [[], ["check"]])
def test_encoder_1_warns_once_at_its_cliff(render, verb):
    stderr = render(*verb, render.write(ramps([5461, 5462, 6000]))).stderr
    assert stderr.count("warning") == 1
    assert "32 KiB" in stderr
    assert "version: 2" in stderr


@pytest.mark.parametrize(
    "job",
    [
        ramps([5461]),
        "version: 2\n" + ramps([5462]),
        ramps([5462], "path: '{index}.ppm'"),
        ramps([5462], "path: '{index}.png', compression: 1"),
    ],
)
def test_no_other_job_hears_of_the_cliff(render, job):
    assert "warning" not in render(render.write(job), "--out", "out").stderr
