"""A job from standard input, and images to standard output."""

import io

import pytest
from command_helpers import SMALL, tool
from PIL import Image

from conftest import snapshot

FRAMES = """\
count: 300
ops: [{op: noise, size: [1 + index * 37 % 90, 20]}]
sinks:
  - {path: "-", format: FORMAT}
"""


def piped(render, job, *arguments):
    return render(render.write(job), *arguments, encoding=None, errors=None).stdout


def test_a_job_from_standard_input(render):
    render("-", "--out", "piped", input=SMALL)
    assert snapshot(render.folder / "piped") == snapshot(render.job(SMALL))
    assert "ok, 8 items" in render("check", "-", input=SMALL).stderr
    assert render("-", input=SMALL.replace("gradient", "gradiant"), status=2).stderr.startswith("<stdin>:7:")


def test_a_job_from_standard_input_has_a_default_folder(render):
    render("-", input=SMALL)
    render("verify", "out/stdin")


def test_pamfile_reads_the_stream_and_no_folder_is_made(render):
    lines = tool("pamfile", "-allimages", input=piped(render, FRAMES.replace("FORMAT", "ppm"))).stdout.splitlines()
    assert [line.split(b"PPM raw, ")[1] for line in lines] == [
        b"%d by 20  maxval 255" % (1 + index * 37 % 90) for index in range(300)
    ]
    assert [path.name for path in render.folder.iterdir()] == ["job.yaml"]


@pytest.mark.parametrize("extension", ["ppm", "png", "pam.gz"])
def test_many_threads_keep_index_order(render, extension):
    files = snapshot(render.job(FRAMES.replace('"-", format: FORMAT', f'"{{index}}.{extension}"')))
    job = FRAMES.replace("FORMAT", extension)
    assert piped(render, job, "--threads", 16) == b"".join(files[f"{index}.{extension}"] for index in range(300))
    assert piped(render, job, "--only", "9,2") == files[f"2.{extension}"] + files[f"9.{extension}"]


def test_a_second_run_pipes_again_beside_its_intact_files(render):
    job = SMALL + '  - {input: stroke, path: "-", format: png}\n'
    first = piped(render, job, "--out", "out")
    assert first == b"".join((render.folder / f"out/b/{index}.png").read_bytes() for index in range(8))
    assert piped(render, job, "--out", "out") == first
    assert Image.open(io.BytesIO(first)).size == (12, 8)


def test_json_cannot_share_standard_output(render):
    assert "leave one out" in render(render.write(FRAMES.replace("FORMAT", "ppm")), "--json", status=2).stderr
