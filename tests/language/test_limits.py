"""Each limit is refused by name in bounded time and memory, and what is just inside it loads."""

import os
import resource

import pytest
from language_helpers import LINE, OPS, REST, SINKS, refused, with_line_field

SANITIZED = bool(os.environ.get("RENDER_SANITIZED"))
NUMBERED = 'sinks: [{path: "{index}.ppm"}]\n'


def cap_memory():
    # A sanitizer reserves terabytes of addresses.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def cap_memory_and_time():
    cap_memory()
    # Processor time, which a busy machine does not stretch.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


def padded_to(nbytes):
    return REST + "#" * (nbytes - len(REST))


def nested(depth):
    return "x-a: " + "[" * (depth - 1) + "]" * (depth - 1) + "\n" + REST


def alias_tower(height):
    levels = (f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else '1'] * 9)}]\n" for n in range(height))
    return "".join(levels) + REST


def with_param(text):
    return f'params: {{a: "{text}"}}\n' + REST


def with_repeat(repeat):
    return f"ops: [{{op: line, size: 4, from: [0, 0], to: [1, 1], repeat: {repeat}}}]\n" + SINKS


OVER = {
    "file": (lambda: padded_to((64 << 20) + 1), "64 MiB"),
    "nesting": (lambda: nested(65), "depth limit of 64"),
    "open brackets": (lambda: "[" * 20000, "depth limit of 64"),
    "nesting by aliases": (
        lambda: "x-0: &a0 1\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)),
        "depth limit of 64",
    ),
    "aliases": (lambda: alias_tower(9), "10 million nodes"),
    "entries": (lambda: "x-a: [" + "1," * 10**7 + "]", "10 million nodes"),
    "lines of a list": (lambda: "x-a:\n" + "- 1\n" * 10**7, "10 million nodes"),
    "keys": (lambda: "x-a: 1\n" * (5 * 10**6 + 1), "10 million nodes"),
    "aliases of long text": (lambda: f"x-a: &a {'a' * 10**6}\nparams: {{a: [{'*a, ' * 9999}]}}", "10 million nodes"),
    "side": (lambda: "ops: [{op: fill, size: [1, 1048577]}]\n" + SINKS, "1048576"),
    "side by arithmetic": (lambda: "ops: [{op: fill, size: [2 ** 40 + index, 1]}]\n" + SINKS, "1048576"),
    "repeat": (lambda: with_repeat(10**7 + 1), "10000000"),
    "repeat by arithmetic": (lambda: with_repeat("1e12 + index"), "10000000"),
    "count": (lambda: "count: 1000000001\n" + OPS + NUMBERED, "1 billion"),
    "matrix": (lambda: "matrix: {a: {range: 1e15}, b: {range: 1e15}}\n" + OPS + NUMBERED, "1 billion"),
    "parentheses": (lambda: with_param("(" * 100000 + "1" + ")" * 100000), "depth limit of 64"),
    "calls": (lambda: with_param("abs(" * 100000 + "1" + ")" * 100000), "depth limit of 64"),
    "signs": (lambda: with_param("-" * 100000 + "1"), "depth limit of 64"),
    "powers": (lambda: with_param("1 ** " * 100000 + "1"), "depth limit of 64"),
    "sum": (lambda: with_param("index + " * 100000 + "1"), "256 operations deep"),
    "doubling lists": (
        lambda: "params:\n  p0: [1, 1]\n" + "".join(f"  p{n + 1}: [p{n}, p{n}]\n" for n in range(60)) + REST,
        "1 million values",
    ),
    "params": (lambda: "params:\n" + "".join(f"  p{n}: 1\n" for n in range(893)) + REST, "892 params"),
    "let": (lambda: with_line_field("let: {" + "".join(f"p{n}: 1, " for n in range(129)) + "}"), "128 names"),
    "colours": (lambda: f"ops: [{{op: checker, size: 4, colors: [{'red, ' * 4097}]}}]\n" + SINKS, "4096"),
    "text": (lambda: f"ops: [{{op: text, size: 4, text: {'a' * 1001}}}]\n" + SINKS, "1000 letters"),
    "path": (lambda: OPS + f"sinks: [{{path: {'a/' * 1022}.ppm}}]", "2047 bytes"),
}

INSIDE = {
    "file": lambda: padded_to(64 << 20),
    "commas in a comment": lambda: REST + "#" + "," * (10**7 + 1),
    "nesting": lambda: nested(64),
    "aliases": lambda: alias_tower(7),
    "side": lambda: "ops: [{op: fill, size: [1048576, 1048576]}]\n" + SINKS,
    "count": lambda: "count: 1000000000\n" + OPS + NUMBERED,
    "params": lambda: "params:\n" + "".join(f"  p{n}: 1\n" for n in range(892)) + REST,
}


@pytest.mark.parametrize("limit", OVER)
def test_over_a_limit(render, limit):
    make_job, name = OVER[limit]
    assert name in refused(render, make_job(), preexec_fn=cap_memory_and_time).stderr


@pytest.mark.parametrize("limit", INSIDE)
def test_at_a_limit(render, limit):
    assert ": ok" in render("check", render.write(INSIDE[limit]()), preexec_fn=cap_memory).stderr


def test_a_call_with_too_many_arguments(render):
    job = with_param("min(" + "1," * 10**6 + "1)")
    assert "1 million values" in refused(render, job, preexec_fn=cap_memory).stderr


def test_a_long_chain_with_a_sink_on_each_op(render):
    count = 30000
    stroke = {"op": "line", "from": [0, 0], "to": [1, 1]}
    ops = [(stroke if n else LINE) | {"id": f"s{n}"} for n in range(count)]
    job = {"ops": ops, "sinks": [{"input": f"s{n}", "path": f"{n}.ppm"} for n in range(count)]}
    assert ": ok" in render("check", render.write(job), preexec_fn=cap_memory).stderr


def test_a_long_exclude_is_within_its_limit(render):
    side = {"range": [0, 30000]}
    matrix = {"a": side, "b": side, "exclude": [{"a": k, "b": k} for k in range(20000)]}
    job = {
        "matrix": matrix,
        "ops": [{"op": "fill", "size": 1, "type": "gray"}],
        "sinks": [{"path": "{index}-{a}-{b}.pgm"}],
    }
    out = render.job(job, "--only", "0,29999,30000")
    assert sorted(path.name for path in out.glob("*.pgm")) == ["0-0-1.pgm", "29999-1-0.pgm", "30000-1-2.pgm"]
