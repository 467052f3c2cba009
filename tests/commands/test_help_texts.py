"""--help, --version, render ops, the man page and bash completion."""

import json
import re
import shlex
import textwrap

import pytest
from command_helpers import tool
from PIL import Image

from conftest import ROOT

VERBS = ["check", "plan", "verify", "diff", "merge", "explain", "sheet", "ops", "schema", "help"]


def flags_of(render, verb):
    return re.findall(r"^  (--[\w-]+)", render(*verb.split(), "--help").stdout, re.MULTILINE)


def test_the_main_help_lists_every_verb(render):
    text = render("--help").stdout
    assert re.findall(r"^  render ([a-z]+)", text, re.MULTILINE) == VERBS
    assert render("-h").stdout == render("help").stdout == text
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("verb", VERBS)
def test_each_verb_has_its_help(render, verb):
    done = render(verb, "--help")
    assert done.stdout.startswith(f"usage: render {verb} ")
    assert (done.stdout, done.stderr) == (render("help", verb).stdout, "")
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_the_manual_names_every_verb_and_flag(render):
    page = (ROOT / "docs/command-line.md").read_text()
    for verb in ("", *VERBS):
        for words in (f"render {verb}", *flags_of(render, verb)):
            assert f"`{words}" in page


def test_the_version_names_the_back_ends_and_the_gpu(render):
    text = render("--version", env={"CUDA_VISIBLE_DEVICES": "", "RENDER_ISA": "portable"}).stdout
    assert re.fullmatch(r"render \d+\.\d+\.\d+ .*\nback ends: cpu \(portable\)(, cuda \S+)?\nGPU: none; .+\n", text)


def test_the_version_names_a_gpu(render, gpu):
    assert re.search(r", cuda \S+\nGPU 0: \w+", render("--version").stdout)


def test_every_op_shows_its_fields_and_an_example_that_runs(render):
    ops = json.loads(render("ops", "--format", "json").stdout)
    assert re.findall(r"^([a-z-]+) ", render("ops").stdout, re.MULTILINE) == [op["op"] for op in ops]
    assert {"gradient", "line", "blend", "image", "index-dump"} <= {op["op"] for op in ops}
    Image.new("RGB", (64, 48), "teal").save(render.folder / "photo.png")
    for op in ops:
        text = render("ops", op["op"].upper()).stdout
        assert all(f"\n  {field['name']} " in text for field in op["fields"])
        assert textwrap.dedent(text.split("Example:\n")[1]) == op["example"]
        assert render(render.write(op["example"]), "--out", ".", "--quiet").stdout == ""
        assert Image.open(render.folder / f"{op['op']}.png").getbbox()


def test_the_man_page_formats_without_warnings(render):
    page = render.write(render("help", "--format", "man").stdout, "render.1")
    done = tool("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", page)
    assert done.stderr == b""
    for verb in ("", *VERBS):
        for words in (f"render {verb}", *flags_of(render, verb)):
            assert words.encode() in done.stdout


@pytest.fixture
def completion(render):
    return render.write(render("help", "--format", "bash").stdout, "render.bash")


def test_the_completion_script_passes_shellcheck(completion):
    assert tool("shellcheck", completion).stdout == b""


def complete(completion, *words):
    script = f"""
        source render.bash
        COMP_WORDS=({shlex.join(["render", *words])}) COMP_CWORD={len(words)}
        "$(complete -p render | sed 's/.*-F \\([^ ]*\\).*/\\1/')"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    return sorted(tool("bash", "-c", script, cwd=completion.parent).stdout.decode().splitlines())


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["ve"], ["verify", "very good.yaml"]),
        (["check", "ve"], ["very good.yaml"]),
        (["a.yaml", "--th"], ["--threads"]),
        (["a.yaml", "--backend", "c"], ["cpu", "cuda"]),
        (["a.yaml", "--backend", "=", "c"], ["cpu", "cuda"]),
        (["a.yaml", "--backend", "="], ["auto", "cpu", "cuda"]),
        (["plan", "--format", ""], ["dot", "json", "text"]),
        (["ops", "bl"], ["blend", "blur"]),
        (["help", "s"], ["schema", "sheet"]),
        (["schema", ""], ["job", "manifest"]),
    ],
    ids=str,
)
def test_completion_offers(render, completion, words, offers):
    render.write("", "very good.yaml")
    assert complete(completion, *words) == offers


@pytest.mark.parametrize("verb", VERBS)
def test_completion_knows_each_verbs_flags(render, completion, verb):
    assert complete(completion, verb, "--") == sorted(["--help", *flags_of(render, verb)])
