"""Names that other programs and file systems would take for something else."""

import re

import pytest

OPS = [{"op": "checker", "size": 4}]


def warnings_of(render, paths, **keys):
    job = {"ops": OPS, "sinks": [{"path": path} for path in paths]} | keys
    return re.findall("warning: (.*)", render("check", render.write(job)).stderr)


@pytest.mark.parametrize(
    ("paths", "keys", "pair"),
    [
        (["{letter}.png"], {"matrix": {"letter": ["a", "A"]}}, "'a.png' and 'A.png'"),
        (["{letter}.png"], {"matrix": {"letter": ["é", "x", "É"]}}, "'é.png' and 'É.png'"),
        (["{word}/{n}.png"], {"matrix": {"word": ["Cat", "cat"], "n": {"range": [0, 50]}}}, "'Cat/0.png' and 'cat/0"),
        (["a{index}.png", "A{index}.png"], {"count": 10**8}, "'a0.png' and 'A0.png'"),
        (["{index}.png", "{index}.PNG"], {"count": 40}, "'0.png' and '0.PNG'"),
        (["Manifest.jsonl"], {"count": 40}, "'manifest.jsonl' and 'Manifest.jsonl'"),
    ],
)
def test_paths_that_differ_only_in_case_get_one_warning(render, paths, keys, pair):
    [warning] = warnings_of(render, paths, **keys)
    assert pair in warning and "letter case" in warning


def test_a_clash_behind_a_difference_in_case_is_still_an_error(render):
    job = {"ops": OPS, "sinks": [{"path": "a.png"}, {"path": "A.png"}, {"path": "A.png"}]}
    assert "both write 'A.png'" in render("check", render.write(job), status=2).stderr


@pytest.mark.parametrize(
    ("paths", "keys", "words"),
    [
        (["blur_{sigma}.png", "blur_{sigma}.json"], {"matrix": {"sigma": [0.5, 0.75]}}, "as one sample"),
        (["{s}_{index}.png"], {"matrix": {"s": [1, 1.5]}, "count": 50000}, "as one sample"),
        (["frame.{index}.png"], {"count": 2}, "as one sample"),
        (["images/{index}.png", "labels/{index}.json"], {"count": 2}, "as two samples"),
        (["{index}.png", "{index}_mask.png"], {}, "as two samples"),
        ([".{index}.png"], {}, "skip"),
        (["__meta__/{index}.png"], {}, "skip"),
    ],
)
def test_members_that_would_not_be_one_sample_an_item_get_one_warning(render, paths, keys, words):
    [warning] = warnings_of(render, paths, archive={"path": "{shard}.tar"}, **keys)
    assert words in warning


def test_sound_names_get_no_warning(render):
    paths = ["v1.5/{index}.png", "v1.5/{index}.Mask.png", "v1.5/{index}.json", "all.jsonl"]
    assert not warnings_of(render, paths, archive={"path": "{shard}.tar"}, count=30)
    assert not warnings_of(render, ["blur_{sigma}.png", "Mask_{sigma}.png"], matrix={"sigma": [0.5, 0.75]})
    assert not warnings_of(render, ["{letter}{index}.png"], matrix={"letter": ["a", "A"]}, count=20)
