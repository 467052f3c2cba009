"""render explain, against the pixels and the index dumps that a run writes."""

import csv
import json
import random
import re

import pytest
from PIL import Image

SCENE = """\
count: 3
ops:
  - {id: sky, op: gradient, size: [24, 16]}
  - {id: discs, op: ellipse, repeat: 6, center: [randrange(24), randrange(16)], radius: 6, opacity: 0.5,
     antialias: true, color: [randrange(256), 0, 200]}
  - {id: words, op: text, text: "A{index}", at: [2, 2]}
  - {id: grain, op: noise, amount: 9}
  - {id: soft, op: blur, sigma: 1}
  - {id: squares, op: checker, size: [24, 16], cell: 3}
  - {id: mixed, op: blend, inputs: [soft, squares], opacity: 0.25}
  - {id: gray, op: convert, type: gray}
  - {id: small, op: resize, to: [8, 4]}
sinks:
"""
IDS = re.findall(r"id: (\w+)", SCENE)
VALUE = r"(\[.*?\]|\d+)"
THREAD = r"by block \((\d+), (\d+)\), thread \((\d+), (\d+)\), warp (\d+)"


def explain(render, x, y, *arguments):
    return render("explain", "job.yaml", f"{x},{y}", *arguments).stdout.splitlines()


def pixel(path, x, y):
    value = Image.open(path).getpixel((x, y))
    return str(list(value) if isinstance(value, tuple) else value)


def job_of(*ops, path="a.png"):
    return {"ops": list(ops), "sinks": [{"path": path}]}


@pytest.mark.parametrize("seed", range(6))
def test_every_value_is_that_ops_real_pixel(render, seed):
    out = render.job(SCENE + "".join(f"  - {{input: {name}, path: '{name}{{index}}.png'}}\n" for name in IDS))
    chance = random.Random(seed)
    x, y, index = chance.randrange(8), chance.randrange(4), chance.randrange(3)
    title, *lines = explain(render, x, y, "--op", "small", "--only", index)
    assert (
        title
        == f"small (8 x 4 gray, maxval 255), item {index}, pixel {x},{y} = {pixel(out / f'small{index}.png', x, y)}"
    )
    last_values = {}
    for line in lines:
        name, place, before, after = re.fullmatch(rf"  (\w+) .*?(?: at (\d+,\d+))?: {VALUE} -> {VALUE}", line).groups()
        assert place == (None if name == "small" else f"{3 * x + 1},{4 * y + 2}")
        if name not in ("sky", "squares", "mixed"):
            assert before == list(last_values.values())[-1]
        last_values[name] = after
    assert set(IDS) - last_values.keys() <= {"discs", "words"}
    for name in last_values.keys() - {"small"}:
        assert last_values[name] == pixel(out / f"{name}{index}.png", 3 * x + 1, 4 * y + 2)


def test_each_repetition_that_covers_the_pixel_is_listed(render):
    rect = {"op": "rect", "size": [20, 3], "type": "gray", "repeat": 9, "center": ["2 * i", 1], "extent": [5, 3]}
    render.write(job_of(rect | {"color": "10 * i"}))
    touches = [line.split(") ")[1] for line in explain(render, 8, 1)[1:]]
    assert touches == ["i = 3: 0 -> 30", "i = 4: 30 -> 40", "i = 5: 40 -> 50"]
    assert explain(render, 0, 0)[1].endswith("i = 0: 0 -> 0")
    assert explain(render, 19, 0)[1:] == ["  no op touched it"]


@pytest.mark.parametrize(
    "launch", [{"block": [8, 6]}, {"block": 33}, {"block": [7, 5], "grid": [4, 2], "partial": True}], ids=json.dumps
)
def test_blocks_and_threads_are_those_of_a_real_dump(render, launch):
    shape = {"size": [37, 13], "launch": launch}
    ops = [{"id": "dump", "op": "index-dump"} | shape, {"id": "paint", "op": "fill", "color": "red"} | shape]
    out = render.job({"ops": ops, "sinks": [{"input": "dump", "path": "a.csv"}, {"path": "a.png"}]})
    with (out / "a.csv").open() as file:
        rows = list(csv.DictReader(file))
    block_width = launch["block"] if isinstance(launch["block"], int) else launch["block"][0]
    for place in (0, len(rows) - 1, *random.Random(1).sample(range(len(rows)), 8)):
        x, y = place % 37, place // 37
        _, dump_line, title, paint_line = explain(render, x, y)
        assert title.endswith(pixel(out / "a.png", x, y))
        numbers = [rows[place][name] for name in ("block_x", "block_y", "thread_x", "thread_y")]
        for line in (dump_line, paint_line):
            if numbers[0].isdigit():
                warp = (int(numbers[3]) * block_width + int(numbers[2])) // 32
                assert list(re.search(THREAD, line).groups()) == [*numbers, str(warp)]
            else:
                assert "missed" in line


def test_a_line_is_explained_by_its_steps(render):
    line = {"op": "line", "size": [120, 9], "type": "gray", "from": [10, 4], "to": [110, 4]}
    out = render.job(job_of(line | {"launch": {"block": 40, "grid": 2, "partial": True}}))
    assert explain(render, 85, 4)[1].endswith("0 -> 255, by block (1, 0), thread (35, 0), warp 1")
    assert "0 -> 0, missed" in explain(render, 90, 4)[1]
    assert [pixel(out / "a.png", x, 4) for x in (85, 89, 90)] == ["255", "255", "0"]


def test_a_filter_under_a_partial_launch(render):
    blur = {"op": "blur", "sigma": 2, "launch": {"block": [8, 8], "grid": 1, "partial": True}}
    out = render.job(job_of({"op": "checker", "size": 16, "cell": 2}, blur))
    for x, words in ((3, "by block (0, 0), thread (3, 3), warp 0"), (12, "missed")):
        lines = explain(render, x, 3)
        assert lines[0].endswith(pixel(out / "a.png", x, 3))
        assert words in lines[-1]


def test_an_input_image(render):
    render.write("P2 2 1 1023 7 900 ", "in.pgm")
    render.write(job_of({"op": "image", "path": "in.pgm"}))
    assert explain(render, 1, 0)[0].endswith("maxval 1023), item 0, pixel 1,0 = 900")


def test_without_op_each_written_image_that_holds_the_pixel(render):
    render.write(SCENE + "  - {input: soft, path: 'a{index}.png'}\n  - {path: 'b{index}.png'}\n")

    def titles(x, y):
        return [line.split()[0] for line in explain(render, x, y) if line[0] != " "]

    assert (titles(7, 3), titles(8, 3)) == (["soft", "small"], ["soft"])
    assert [path.name for path in render.folder.iterdir()] == ["job.yaml"]


def test_an_op_without_an_id_goes_by_its_title(render):
    render.write(job_of({"op": "fill", "size": 2, "color": "red"}, {"op": "convert", "type": "gray"}))
    title = explain(render, 0, 0)[1].split(" (")[0].strip()
    assert explain(render, 0, 0, "--op", title)[0].endswith("= [255, 0, 0]")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("24,0", "outside the image, which is 24 x 16"),
        ("-1,0", "X,Y"),
        ("3", "X,Y"),
        ("1.5,2", "X,Y"),
        ("0,0 --op disks", "discs"),
        ("0,0 --op small", "never drawn"),
        ("0,0 --only 3", "3"),
        ("0,0 --only 0-1", "whole number"),
    ],
)
def test_bad_usage(render, arguments, cause):
    render.write(SCENE + "  - {input: soft, path: 'a{index}.png'}\n")
    assert cause in render("explain", "job.yaml", *arguments.split(), status=2).stderr.splitlines()[-1]
