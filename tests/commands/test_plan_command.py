"""render plan and render check."""

import json
import re
import xml.etree.ElementTree as ElementTree

import pytest
from command_helpers import ARCHIVED, SMALL, result, tool

from conftest import ROOT, manifest

DEMO = ROOT / "jobs/demo.yaml"
BRANCHES = """\
ops:
  - {id: left, op: gradient, size: 32}
  - {id: right, op: checker, size: 32}
  - {id: both, op: blend, inputs: [left, right]}
  - {id: spare, op: fill, size: 4}
  - {id: apart, op: bars, size: 32}
sinks:
  - {input: both, path: both.ppm}
  - {input: apart, path: apart.ppm}
  - {input: both, path: both.json}
"""


def plan(render, job, *arguments):
    return json.loads(render("plan", render.write(job), "--format", "json", *arguments).stdout)


def node_of(printed, op):
    return next(node for node in printed["nodes"] if op in node.get("ops", ()))


def test_chains_get_streams_and_events_only_join_them(render):
    printed = plan(render, BRANCHES)
    left, right, both, apart = (node_of(printed, op) for op in ("left", "right", "both", "apart"))
    assert len({left["stream"], right["stream"], apart["stream"]}) == 3
    assert both["inputs"] == [left["node"], right["node"]]
    assert {node["node"] for node in (left, right) if node["stream"] != both["stream"]} <= set(both["waits"])
    for node in printed["nodes"]:
        assert all(printed["nodes"][other]["stream"] != node["stream"] for other in node["waits"])
    assert "after the event of" in render("plan", "job.yaml").stdout
    single = plan(render, BRANCHES, "--streams", 1)
    assert single["streams"] == 1
    assert not any(node["waits"] for node in single["nodes"])
    assert [path.name for path in render.folder.iterdir()] == ["job.yaml"]


def test_dropped_ops_and_labels_are_told(render):
    printed = plan(render, BRANCHES)
    assert (printed["dropped"], printed["labels"]) == (["spare"], ["both.json"])
    done = render("plan", "job.yaml")
    assert "warning" in done.stderr and "spare" in done.stderr
    assert "spare" not in done.stdout and "both.json" in done.stdout


def test_a_long_chain_reuses_its_buffers(render):
    ops = [{"op": "gradient", "size": 32}] + [{"op": "resize", "to": 33 + i} for i in range(10)]
    printed = plan(render, {"ops": ops, "sinks": [{"path": "a.ppm"}]})
    assert printed["buffers"] == 2
    for node in printed["nodes"][1:-1]:
        assert node["buffer"] != printed["nodes"][node["inputs"][0]]["buffer"]


def test_layers_fuse_unless_told_not_to_and_common_work_is_done_once(render):
    job = {
        "count": 5,
        "ops": [
            {"id": "sky", "op": "gradient", "size": 32},
            {"id": "soft", "op": "blur", "sigma": 1},
            {"id": "one", "op": "line", "from": [0, "index"], "to": [9, 9]},
            {"id": "two", "op": "line", "from": ["index", 0], "to": [9, 9]},
        ],
        "sinks": [{"path": "{index}.ppm"}],
    }
    printed = plan(render, job)
    assert (node_of(printed, "one")["ops"], node_of(printed, "one")["kind"]) == (["one", "two"], "fused")
    assert node_of(printed, "soft")["once"] and not node_of(printed, "one")["once"]
    literal = node_of(plan(render, job, "--no-fuse"), "one")
    assert (literal["ops"], literal["kind"], literal["why"]) == (["one"], "literal", "--no-fuse")


@pytest.mark.parametrize(
    ("launch", "grid", "threads", "idle", "missed", "notes"),
    [
        ({"block": [8, 4]}, [3, 3], 288, 88, 0, []),
        ({"block": [5, 5]}, [4, 2], 200, 0, 0, ["multiple of 32"]),
        ({"block": [32, 32]}, [1, 1], 1024, 824, 0, ["mostly idle"]),
        ({"block": [8, 4], "grid": [2, 3], "partial": True}, [2, 3], 192, 32, 40, []),
        ({"block": 3, "grid": [70, 10]}, [70, 10], 2100, 1900, 0, ["multiple of 32", "mostly idle"]),
    ],
)
def test_a_launch_is_counted(render, launch, grid, threads, idle, missed, notes):
    job = {"ops": [{"op": "fill", "size": [20, 10], "launch": launch}], "sinks": [{"path": "a.ppm"}]}
    told = plan(render, job)["nodes"][0]["launch"]
    assert (told["grid"], told["threads"], told["idle"], told["missed"]) == (grid, threads, idle, missed)
    assert all(words in note for words, note in zip(notes, told["notes"], strict=True))
    text = render("plan", "job.yaml").stdout
    assert f"{threads} threads, {idle} idle" in text
    assert text.count("note:") == len(notes)


def test_a_line_has_a_thread_per_step(render):
    line = {"op": "line", "size": 200, "from": [0, 5], "to": [99, 20], "launch": {"block": 64}}
    told = plan(render, {"ops": [line], "sinks": [{"path": "a.ppm"}]})["nodes"][0]["launch"]
    assert (told["grid"], told["idle"]) == ([2, 1], 28)


@pytest.mark.parametrize("job", [SMALL, ARCHIVED], ids=["files", "archives"])
@pytest.mark.parametrize("arguments", [[], ["--only", "1,6"], ["--set", "count=9"]], ids=str)
def test_the_counts_are_those_of_the_run(render, job, arguments):
    printed = plan(render, job, *arguments)
    ran = result(render, "job.yaml", *arguments)
    assert (printed["items"], printed["files"], printed["backend"]) == (ran["items"], ran["written"], ran["backend"])


def test_the_bytes_of_raw_images_are_estimated_closely(render):
    job = "matrix: {w: [100, 400, 900]}\nops: [{op: gradient, size: [w, 50]}]\nsinks: [{path: '{w}.ppm'}]"
    printed = plan(render, job)
    nbytes = sum(entry["bytes"] for entry in manifest(render.job(job))[1])
    assert printed["estimated_bytes"] == pytest.approx(nbytes, rel=0.02)
    assert printed["peak_memory"] > 0


def test_the_back_end_comes_with_its_reason(render):
    assert "does not repay" in plan(render, SMALL)["reason"]
    assert "repays" in plan(render, SMALL.replace("[w, 8]", "[w, 8000]"), "--set", "count=1e8")["reason"]
    assert "--backend" in plan(render, SMALL, "--backend", "cpu")["reason"]
    text = render("plan", DEMO, env={"CUDA_VISIBLE_DEVICES": ""}).stdout
    assert "back end: cpu (the job has a launch, but " in text


def drawn_texts(render, job_path):
    svg = tool("dot", "-Tsvg", input=render("plan", job_path, "--format", "dot").stdout.encode())
    assert svg.stderr == b""
    return [element.text for element in ElementTree.fromstring(svg.stdout).iterfind(".//{*}text")]


def test_graphviz_draws_the_demo(render):
    assert {"sky (gradient)", "crossed.ppm.gz", "stream 1", "event"} <= set(drawn_texts(render, DEMO))


def test_the_dot_edges_are_the_inputs_and_the_waits(render):
    job = (ROOT / "jobs/launch-shapes.yaml").read_text()
    expected = [
        (str(other), str(node["node"]), other in node["waits"], other not in node["inputs"])
        for node in plan(render, job)["nodes"]
        for other in {*node["inputs"], *node["waits"]}
    ]
    edges = re.findall(r"n(\d+) -> n(\d+)(.*)", render("plan", "job.yaml", "--format", "dot").stdout)
    assert sorted((a, b, "event" in style, "dashed" in style) for a, b, style in edges) == sorted(expected)


def test_awkward_ids_and_paths_stay_text(render):
    ids = ['a"]; b [label="c', "back\\N\\", "<b>&amp;</b>", "線 {x|y}", "100%s"]
    paths = ['say "so".ppm', "a&lt;b.ppm", "<i>.ppm", "線.ppm", "%n.ppm"]
    job = {
        "ops": [{"id": name, "op": "fill", "size": 2} for name in ids],
        "sinks": [{"input": name, "path": path} for name, path in zip(ids, paths, strict=True)],
    }
    assert {node.get("path") or node["ops"][0] for node in plan(render, job)["nodes"]} == {*ids, *paths}
    assert {*(f"{name} (fill)" for name in ids), *paths} <= set(drawn_texts(render, "job.yaml"))


def test_a_job_of_labels_alone_has_no_node(render):
    printed = plan(render, "ops: [{op: line, size: 9, from: [0, 0], to: [5, 5]}]\nsinks: [{path: a.json}]")
    assert (printed["nodes"], printed["files"]) == ([], 1)
    assert drawn_texts(render, "job.yaml") == []


def test_check_goes_through_every_job_and_writes_nothing(render):
    render.write(SMALL, "good.yaml")
    render.write(SMALL.replace("color: white", "colr: white"), "bad.yaml")
    lines = render("check", "bad.yaml", "none.yaml", "good.yaml", status=2).stderr.splitlines()
    assert lines[0].startswith("bad.yaml:8:") and "did you mean" in lines[0]
    assert lines[1][lines[2].index("^") :].startswith("colr")
    assert "none.yaml" in lines[3]
    assert lines[4:] == ["good.yaml: ok, 8 items"]
    assert render("check", "good.yaml", "--quiet").stderr == ""
    assert sorted(path.name for path in render.folder.iterdir()) == ["bad.yaml", "good.yaml"]


def test_check_finds_a_fault_of_one_item_and_says_when_it_only_sampled(render):
    render.write(
        "count: 500\nops: [{op: fill, size: 2, color: 1 // (index - 321) % 5}]\nsinks: [{path: '{index}.ppm'}]"
    )
    assert "item 321" in render("check", "job.yaml", status=2).stderr
    render("check", "job.yaml", "--set", "count=321")
    assert "were tried" in render("check", render.write(SMALL), "--set", "count=1e8").stderr


def test_a_gpus_time_comes_from_a_trial_that_passes_over_faults(emulated):
    size = ["0 if index % 7 == 5 else 20", 20]
    job = emulated.write(
        {"count": 3_000_000, "ops": [{"op": "noise", "size": size}], "sinks": [{"path": "{index}.png"}]}
    )
    flags = ("plan", job, "--backend", "cuda", "--threads", 2)
    few, all_of_them = (
        json.loads(emulated(*flags, "--format", "json", *only).stdout)["seconds"] for only in (["--only", "0-9"], [])
    )
    assert 0 < few < all_of_them
    assert "time on the GPU" in emulated(*flags).stdout
    assert "time on the GPU" not in emulated("plan", job, "--backend", "cpu").stdout
    assert [path.name for path in emulated.folder.iterdir()] == ["job.yaml"]
