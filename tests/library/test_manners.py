"""The library inside another program: it can be stopped, prints nothing, and takes no setting from its host."""

import json
import shutil
import subprocess

import pytest
from library_kit import ENDLESS, JOB, PACKAGE_FOLDER, run_python

from conftest import RENDER, ROOT, snapshot


@pytest.mark.parametrize("call", ["job.batch(range(len(job)))", "job.write('out', backend='cpu')"])
def test_ctrl_c_stops_a_long_call_while_python_runs_on(render, call):
    script = f"""
import os, renderset, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
job = renderset.load({ENDLESS})
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print(job[0]["image"].shape)
"""
    done = run_python(script, render.folder)
    assert (done.stdout, done.stderr) == ("(4, 4, 3)\n", "")


def test_python_exits_with_a_batch_under_way(render):
    run_python(
        f"import renderset\njob = renderset.load({ENDLESS})\nb = job._start_batch(job._indices(range(999)), -1, None)",
        render.folder,
    )


def test_a_decimal_comma_changes_no_byte(render):
    made = shutil.which("localedef") and subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", render.folder / "de_DE"], capture_output=True, check=False
    )
    if not made or made.returncode:
        pytest.skip("there is no German locale to build")
    script = f"""
import json, locale, renderset
locale.setlocale(locale.LC_ALL, "de_DE")
job = renderset.load({JOB})
job.write("written")
print(json.dumps(job[3]["labels"]), locale.str(0.5), sep="\\n")
"""
    labels, half = run_python(script, render.folder, LOCPATH=str(render.folder)).stdout.splitlines()
    out = render.job(JOB)
    assert half == "0,5" and json.loads(labels) == json.loads((out / "3.json").read_text())
    assert snapshot(render.folder / "written") == snapshot(out)


def exported(path):
    listing = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True, text=True, check=True).stdout
    return {line.split()[-1] for line in listing.splitlines()}


def test_only_the_header_is_exported():
    if not (RENDER.parent / "librender.so").exists():
        pytest.skip("there is no shared library beside the program")
    header = (ROOT / "include" / "render.h").read_text()
    declared = {word.partition("(")[0].lstrip("*") for word in header.split() if "render_" in word and "(" in word}
    assert exported(RENDER.parent / "librender.so") == declared
    assert exported(PACKAGE_FOLDER / "renderset" / "librenderset.so") == declared | {"renderset_capsule"}
    needed = subprocess.run(
        ["nm", "-D", "-u", RENDER.parent / "librender.so"], capture_output=True, text=True, check=True
    )
    called = {line.split()[-1].partition("@")[0] for line in needed.stdout.splitlines()}
    assert not called & {"setlocale", "signal", "puts", "json_set_alloc_funcs", "setrlimit", "umask", "chdir"}
