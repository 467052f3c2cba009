"""Later syntax must not change what the first release read as plain text."""

import json

import pytest
from language_helpers import LINE, labels, params

WORDS = [
    *("cats and dogs", "not found", "this or that", "R&D", "left|right", "up > down", "red if wet else blue"),
    *("a and more", "photo.png", "index.html", "waiting for godot in paris", "1920x1080-60", "640x480/2", "false/true"),
    *("not", "if", "and", "in", "exp", "files", "<p>", "yes or no"),
]
NAMES = {"a": 1, "b": 2, "photo": 3}


def run(render, job):
    done = render(render.write({"ops": [LINE], "sinks": [{"path": "-", "format": "json"}]} | job))
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize("version", [1, 2])
def test_words_stay_words(render, version):
    given = NAMES | {f"p{n}": word for n, word in enumerate(WORDS)}
    ops = [{"op": "fill", "size": 1}] + [{"op": "rect", "center": [0, 0], "extent": 1, "label": w} for w in WORDS]
    item, messages = run(render, {"version": version, "params": given, "ops": ops})
    assert item["params"] == given
    assert [shape["label"] for shape in item["shapes"]] == WORDS
    assert "warning" not in messages
    items = params(render, {"version": version, "params": NAMES, "matrix": {"w": WORDS}})
    assert [item["w"] for item in items] == WORDS
    assert params(render, {"version": version, "matrix": {"w": ["2 == index"]}}) == [{"w": "2 == index"}]


def test_keywords_are_words_where_no_operator_can_stand(render):
    words = ["in", "out", "and", "or", "not", "if", "else", "for", "weights"]
    items = params(render, {"count": 99, "params": {"w": f"choice({', '.join(words)})", "all": "[for, in, not]"}})
    assert {item["w"] for item in items} == set(words)
    assert items[0]["all"] == ["for", "in", "not"]


def test_a_param_wins_over_a_new_name(render):
    names = ["not", "if", "in", "for", "len", "range", "sum", "split", "files", "true", "weights", "x", "pixel"]
    given = dict.fromkeys(names, 2) | {"all": " + ".join(names), "less": "not - 1", "pick": "choice(2, weights)"}
    [item] = params(render, {"params": given})
    assert (item["all"], item["less"], item["pick"]) == (2 * len(names), 1, 2)


@pytest.mark.parametrize(("text", "value"), [("a and b", 2), ("a if b else 5", 1), ("not a", 0), ("a | b", 3)])
def test_a_bare_condition_is_text_only_in_version_1(render, text, value):
    job = {"params": NAMES | {"bare": text, "enclosed": f"({text})"}, "ops": [LINE | {"label": text}]}
    item, messages = run(render, job)
    assert (item["params"]["bare"], item["params"]["enclosed"], item["shapes"][0]["label"]) == (text, value, text)
    assert "put it in ( ) or write version: 2" in messages
    item, messages = run(render, job | {"version": 2})
    assert (item["params"]["bare"], item["shapes"][0]["label"]) == (value, value)
    assert "warning" not in messages


def test_other_fields_take_a_bare_condition_in_version_1(render):
    item, _ = run(render, {"params": NAMES, "ops": [LINE | {"color": "red if a else blue", "antialias": "a and a"}]})
    assert (item["shapes"][0]["color"], item["shapes"][0]["antialias"]) == ([255, 0, 0], True)


@pytest.mark.parametrize("axis", [[0, 1, 2], {"range": [0, 3]}])
@pytest.mark.parametrize("word", ["'1'", "true"])
def test_a_word_excludes_no_number(render, axis, word):
    assert len(params(render, {"matrix": {"k": axis, "exclude": [{"k": word}]}})) == 3


def label_of(render, text, **job):
    return labels(render, job | {"ops": [LINE | {"label": text}]})[0]["shapes"][0]["label"]


@pytest.mark.parametrize("text", ["choice(cell[0], cell[1])", "choice(3x3-1, 5x5-2)", "'abc'[0]"])
def test_a_label_that_the_release_kept_as_text_stays_text(render, text):
    assert label_of(render, text) == text


@pytest.mark.parametrize("names", [("2024-09", "2024-10"), ("007", "008"), ("10-20", "20-30")])
def test_a_labels_choice_keeps_typed_text_in_version_2(render, names):
    assert label_of(render, f"choice({', '.join(names)})", version=2) in names
