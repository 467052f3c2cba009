"""Labels of shapes that differ only in numbers share their text, and some shapes are laid out a column at a time.
Python works out each repetition's values apart from that."""

import json
from random import Random

import pytest

from conftest import snapshot

COUNT = 300
NUMBERS = ["7", "i", "i * 977 % 12000", "i * 0.375 - 20", "0 - i % 2", "i // 40 * 3"]
SIZES = ["1", "1", "3", "1 + i % 2", "1 + i / 8", "1 + i // 70"]


def value(field, i):
    if isinstance(field, list):
        return [value(part, i) for part in field]
    number = eval(field, {"i": i})
    return int(number) if number == int(number) else number


def random_fields(rng, kind, maxval):
    def point():
        return [rng.choice(NUMBERS), rng.choice(NUMBERS)]

    def sample():
        return rng.choice(["5", f"i * 211 % {maxval}", "i // 50"])

    own = rng.choice(
        [
            {"op": "line", "from": point(), "to": point()},
            {"op": "line", "from": point(), "to": point(), "width": rng.choice(SIZES)},
            {"op": "ellipse", "center": point(), "radius": [rng.choice(SIZES)] * 2},
            {"op": "polygon", "points": [point() for _ in range(rng.choice([3, 20, 40]))]},
        ]
    )
    color = [sample(), sample(), sample()] if kind == "rgb" else sample()
    return own | {"color": color, "opacity": rng.choice(["1", "0.5", "1 - i % 4 / 4"])}


@pytest.mark.parametrize("kind, maxval", [("rgb", 255), ("rgb", 65535), ("gray", 255), ("gray", 65535)])
def test_each_repetition_has_its_own_numbers(render, kind, maxval):
    rng = Random(maxval + len(kind))
    shapes = [random_fields(rng, kind, maxval) for _ in range(24)]
    canvas = {"op": "fill", "size": [90, 60], "type": kind, "maxval": maxval}
    sinks = [{"path": "a.json"}, {"path": "a.pam"}]
    out = render.job({"ops": [canvas, *(shape | {"repeat": COUNT} for shape in shapes)], "sinks": sinks})
    text = (out / "a.json").read_text()
    assert text == json.dumps(json.loads(text)) + "\n"
    expected = [
        {key: field if key == "op" else value(field, i) for key, field in shape.items()}
        for shape in shapes
        for i in range(COUNT)
    ]
    found = json.loads(text)["shapes"]
    assert [{key: got[key] for key in wanted} for got, wanted in zip(found, expected, strict=True)] == expected

    one_by_one = [canvas, *(shape | {"repeat": COUNT, "when": "i >= 0"} for shape in shapes)]
    apart = snapshot(render.job({"ops": one_by_one, "sinks": sinks}, out="apart"))
    assert [apart[name] for name in ("a.json", "a.pam")] == [text.encode(), (out / "a.pam").read_bytes()]
