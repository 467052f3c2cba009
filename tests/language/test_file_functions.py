"""files, lines and image_size: what they give, and what a rerun makes of a change."""

import json

import pytest
from language_helpers import LINE, REST, fault, params

from conftest import manifest, snapshot

NAMES = ["B.png", "a10.png", "a2.png", "sub/007.png", "sub/deep/é.png", "z.jpg", ".hidden.png", "1 + 1.png"]


def make(render, names, content=b"P2 3 2 9 0 0 0 0 0 0\n"):
    for name in names:
        (render.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (render.folder / name).write_bytes(content)


def axis(render, text):
    return [item["v"] for item in params(render, {"matrix": {"v": text}})]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("in/*.png", ["1 + 1.png", "B.png", "a10.png", "a2.png"]),
        ("in/*", ["1 + 1.png", "B.png", "a10.png", "a2.png", "z.jpg"]),
        ("in/*/*.png", ["sub/007.png"]),
        ("in/**/[0a]?*.png", ["a10.png", "a2.png", "sub/007.png"]),
        ("in/sub/**", ["sub/007.png", "sub/deep/é.png"]),
        ("in/{z,B,z}.{png,jpg}", ["B.png", "z.jpg"]),
        ("in/.h*", [".hidden.png"]),
    ],
)
def test_patterns(render, pattern, expected):
    make(render, [f"in/{name}" for name in NAMES])
    assert axis(render, f"files('{pattern}')") == [f"in/{name}" for name in expected]


def test_paths_start_at_the_job_file(render):
    make(render, ["set [1]/in/a.pgm"])
    job = {"params": {"f": "choice(files('in/*'))", "s": "image_size(f)"}, "ops": [{"op": "image", "path": "{f}"}]}
    render(render.write(job | {"sinks": [{"path": "a.pgm"}]}, "set [1]/job.yaml"), "--out", "out")
    assert manifest(render.folder / "out")[1][0]["params"] == {"f": "in/a.pgm", "s": [3, 2]}
    assert axis(render, f"files('{render.folder}/*/in/a.*')") == [f"{render.folder}/set [1]/in/a.pgm"]


def test_a_pattern_fills_in_names(render):
    make(render, ["nut/1.png", "bolt/2.png"])
    items = params(render, {"matrix": {"kind": ["nut", "bolt"]}, "params": {"f": "choice(files('{kind}/*'))"}})
    assert [item["f"] for item in items] == ["nut/1.png", "bolt/2.png"]


def test_a_file_that_only_letter_case_leaves_out_gets_a_warning(render):
    make(render, ["a.jpg", "b.JPG"])
    job = "params: {f: \"files('*.%s')\"}\n" + REST
    assert "leaves out b.JPG" in render(render.write(job % "jpg"), "--out", "out").stderr
    assert "warning" not in render(render.write(job % "{jpg,JPG}"), "--out", "out").stderr


WORDS = ["naïve", "007", "1 + 1", "{index}", "choice(a, b)", "two words", "# not a comment"]


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \t\n\n  \r\n"])
def test_lines_are_text(render, start, end):
    for text in (start + end.join(WORDS), start + end + end.join(WORDS) + end):
        (render.folder / "words.txt").write_bytes(text.encode())
        assert axis(render, "lines('words.txt')") == WORDS


@pytest.mark.parametrize(
    ("call", "content", "cause"),
    [
        ("files('none/*.png')", b"", "no file matches 'none/*.png'"),
        ("files('W.TX?')", b"", "there is w.txt"),
        ("lines('gone.txt')", b"", "gone.txt"),
        ("lines('w.txt')", b"\n \n", "no lines"),
        ("lines('w.txt')", b"a\ncaf\xe9\n", "line 2 of w.txt is not UTF-8"),
        ("lines('w.txt')", "a\n".encode("utf-16"), "line 1 of w.txt is not UTF-8"),
        ("lines('w.txt')", b"a\n" * 1_000_001, "1 million lines"),
        ("image_size('w.txt')", b"text", "w.txt"),
        ("lines([1])", b"", "expected text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refused_by_its_cause(render, call, content, cause):
    make(render, ["w.txt"], content)
    found = fault(render, f'params:\n  a: "1 + len({call})"\n' + REST)
    assert cause in found.text
    assert found[:2] == (2, len('  a: "1 + len(') + 1)


def written(render, job):
    count = json.loads(render(render.write(job), "--out", "out", "--json").stdout)["written"]
    assert snapshot(render.folder / "out") == snapshot(render.job(job, "--force", out="clean"))
    return count


def test_only_the_items_that_read_a_line_follow_it(render):
    given = {"all": "lines('w.txt')", "sizes": "[len(w) for w in all]", "word": "all[index]"}
    text = {"op": "text", "size": [40, 9], "text": "{word}"}
    job = {"count": 20, "params": given, "ops": [text], "sinks": [{"path": "{index}.png"}, {"path": "{index}.json"}]}
    make(render, ["w.txt"], b"".join(b"w%d\n" % n for n in range(20)))
    assert written(render, job) == 40
    assert manifest(render.folder / "out")[1][0]["params"] == {"word": "w0"}
    make(render, ["w.txt"], b"".join(b"w%d\n" % (77 if n == 7 else n) for n in range(20)))
    assert written(render, job) == 2


@pytest.mark.parametrize("sink", ["{index}.json", "all.jsonl"])
@pytest.mark.parametrize("place", ["params", "let"])
@pytest.mark.parametrize("path", ["in0", "{fixed}", "in{index}"])
@pytest.mark.parametrize("call", ["files('%s/*')[0]", "lines('%s/b')[0]", "image_size('%s/b')"])
def test_a_rerun_follows_what_was_read(render, call, path, place, sink):
    given = {"v": call % path}
    job = {"params": {"fixed": "in0"} | (given if place == "params" else {}), "sinks": [{"path": sink}]}
    job["ops"] = [LINE | {"label": "v", "let": given if place == "let" else {}}]
    make(render, ["in0/b"])
    assert [written(render, job), written(render, job)] == [1, 0]
    make(render, ["in0/a", "in0/b"], b"P2 1 1 9 0\n")
    assert written(render, job) == 1


def test_text_that_is_a_number_counts_as_one_and_stays_text(render):
    make(render, [f"digits/{name}/a.pgm" for name in ("0", "1", "01", "1a")])
    (render.folder / "sizes.txt").write_text("007\n-2.5\n1+1\n")
    values = {
        "others": "[folder(p) for p in files('digits/*/*') if folder(p) != digit]",
        "same": "[folder(p) for p in files('digits/*/*') if folder(p) == '1']",
        "side": "lines('sizes.txt')[0]",
        "sum": "side + lines('sizes.txt')[1]",
    }
    job = {"matrix": {"digit": [1]}, "params": values, "ops": [LINE | {"size": "side", "color": ["side", 0, 0]}]}
    assert params(render, job) == [{"digit": 1, "others": ["0", "1a"], "same": ["1"], "side": "007", "sum": 4.5}]
    job = "params: {a: \"lines('sizes.txt')[2] + 1\"}\n" + REST
    assert "'1+1' is not a number" in fault(render, job).text


def test_a_letter_can_be_picked(render):
    values = {"word": "né", "letters": "[word[k] for k in range(len(word))]", "last": "word[-1]"}
    assert params(render, {"params": values}) == [{"word": "né", "letters": ["n", "é"], "last": "é"}]
    assert "did you mean 'kinds'" in fault(render, 'params: {kinds: [a, b], k: "knds[index]"}\n' + REST).text
    assert "'né' has no letter 2" in fault(render, 'params: {word: né, a: "word[2]"}\n' + REST).text


@pytest.mark.parametrize("path", ["bg/sky.jpg", "bg/IMG_1 (1).JPG", "a+b/100%.png", "w-2/bg.ttf"])
def test_a_files_name_is_a_word_whatever_names_it_holds(render, path):
    assert params(render, {"params": {"w": 3, "bg": path}}) == [{"w": 3, "bg": path}]


def test_a_path_that_fills_in_names_gets_no_warning(render):
    make(render, ["cat/a.pgm", "dog/a.pgm"])
    job = "params: {kind: 'choice(cat, dog)', f: \"choice(files('{kind}/*'))\"}\n" + REST
    assert "warning" not in render("check", render.write(job)).stderr


@pytest.mark.parametrize("slip", ["wdth / case.ppm", "stem(case.name) + .png"])
def test_a_faulty_expression_is_no_files_name(render, slip):
    assert fault(render, f'params: {{case: {{ppm: 9, name: a}}, b: "{slip}"}}\n' + REST).line == 1
