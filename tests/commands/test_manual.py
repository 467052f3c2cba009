"""Runs what the README and docs/ show.

A ```yaml block with `ops:` and `sinks:` is a job, and a ```sh block is a script for `bash -e`. A page's blocks run in
order in one scratch folder that holds a copy of jobs/, and a photo.png that stands for the reader's own picture. A job
is saved there as job.yaml. Lines that build the project are left out.
"""

import os
import re
import shutil
import subprocess
import textwrap

import pytest
from PIL import Image

from conftest import RENDER, ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
JOBS = sorted(ROOT.glob("jobs/*.yaml"))
BUILD_LINE = re.compile(r"^\s*(scripts/|cmake\b)(.*\\\n)*.*\n", re.MULTILINE)


def runnable_blocks(page):
    text = page.read_text()
    for match in re.finditer(r"^ *```(\w*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL):
        language, body = match[1], textwrap.dedent(match[2])
        where = f"{page.name}:{text.count(chr(10), 0, match.start()) + 1}"
        if language == "sh":
            yield where, language, BUILD_LINE.sub("", body)
        elif language == "yaml" and all(re.search(f"^{key}:", body, re.MULTILINE) for key in ("ops", "sinks")):
            yield where, language, body


@pytest.mark.parametrize("page", [page for page in PAGES if any(runnable_blocks(page))], ids=lambda page: page.name)
def test_every_job_and_command_of_a_page_runs(render, page):
    shutil.copytree(ROOT / "jobs", render.folder / "jobs")
    Image.new("RGB", (64, 48), "teal").save(render.folder / "photo.png")
    (render.folder / "build").mkdir()
    (render.folder / "build/render").symlink_to(RENDER)
    env = os.environ | {"PATH": f"{render.folder / 'build'}{os.pathsep}{os.environ['PATH']}"}
    for where, language, body in runnable_blocks(page):
        if language == "yaml":
            done = render(render.write(body), status=None, encoding=None, errors=None)
        else:
            command = ["bash", "-e", "-c", body]
            done = subprocess.run(
                command, cwd=render.folder, env=env, input=b"", capture_output=True, timeout=600, check=False
            )
        missing = re.search(rb"(\S+): command not found", done.stderr)
        if missing and missing[1] in (b"cwebp", b"dot", b"pamfile", b"ffmpeg", b"jq"):
            pytest.skip(f"{missing[1].decode()} is not installed")
        assert done.returncode == 0 and not missing, f"{where}\n{body}\n{done.stderr.decode(errors='replace')}"


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    assert [link for link in re.findall(r"\]\(([^):]+)\)", prose) if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_a_ready_made_job_names_its_schema_and_passes_check(render, job):
    schema = re.match(r"# yaml-language-server: \$schema=(\S+)\n", job.read_text())
    assert (job.parent / schema[1]).resolve() == ROOT / "schemas/job.schema.json"
    assert "warning" not in render("check", job).stderr
