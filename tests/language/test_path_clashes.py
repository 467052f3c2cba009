"""Paths stay in the folder, and the proof that they differ never passes a job that clashes."""

import itertools
import random

import pytest
from language_helpers import LINE, fault

AXES = [
    [1, 11, 111, 2],
    [0, 1, 10, 12],
    [-1, 1, 0.5, 1.5],
    [0.11, 0.12, 0.2, 1],
    ["p", "pp", "q", "p_q"],
    ["p", "", "_", "q"],
    ["p1", "p", 1, 11],
    [[1, 2], [1], "1x2", 3],
    [1, 2, 2, 3],
    range(8, 13),
    range(-2, 3),
]


def shown(value, form):
    return "x".join(shown(item, form) for item in value) if isinstance(value, list) else format(value, form)


def random_path(rng, axes):
    """A list of literal texts and (name, format) pairs."""
    names = rng.choice([["a", "b"], ["b", "a"], ["a", "b", "index"], ["index"], ["a", "index", "b"], ["half", "a"]])
    parts = [rng.choice(["f", "f", "f1", "g"])]
    for name in rng.sample(names, len(names)):
        values = axes.get(name, [0])
        forms = ["", ""]
        forms += [".1f", ".0f"] if all(isinstance(value, int | float) for value in values) else []
        forms += ["02", "2"] if all(isinstance(value, int) for value in values) else []
        parts += [(name, rng.choice(forms)), rng.choice(["", "", "_", "_", "-", "1", "p", "x", "."])]
    return [*parts, ".ppm"]


def random_job(rng):
    """The job, and whether two of its paths are one."""
    axes = {"a": rng.choice(AXES), "b": rng.choice(AXES), "c": [0]}
    axes["a"] = axes["a"] if len(axes["a"]) > 4 else [*axes["a"], 5]  # up to 16 items are simply compared
    count = rng.choice([1, 1, 1, 2, 6])
    paths = [random_path(rng, axes) for _ in range(rng.choice([1, 1, 2]))]
    written = []
    for index, (a, b, _) in enumerate(itertools.product(axes["a"], axes["b"], range(count))):
        values = {"a": a, "b": b, "index": index, "half": index // 2}
        written += ["".join(p if isinstance(p, str) else shown(values[p[0]], p[1]) for p in path) for path in paths]
    job = {
        "matrix": {k: {"range": [v.start, v.stop]} if isinstance(v, range) else v for k, v in axes.items()},
        "count": count,
        "params": {"half": "index // 2"},
        "ops": [LINE],
        "sinks": [{"path": "".join(p if isinstance(p, str) else f"{{{p[0]}:{p[1]}}}" for p in path)} for path in paths],
    }
    return job, len(set(written)) < len(written)


@pytest.mark.parametrize("seed", range(4))
def test_exactly_the_jobs_that_clash_are_refused(render, seed):
    rng = random.Random(seed)
    jobs = {f"{number}.yaml": random_job(rng) for number in range(600)}
    for name, (job, _) in jobs.items():
        render.write(job, name)
    clashing = {name for name, (_, clashes) in jobs.items() if clashes}
    assert 100 < len(clashing) < 500
    found = set()
    names = list(jobs)
    for start in range(0, len(names), 50):  # a command prints only so many messages
        lines = render("check", *names[start : start + 50], status=None).stderr.splitlines()
        assert all("both write" in line for line in lines if "error: " in line)
        found |= {line.split(":")[0] for line in lines if "both write" in line}
    assert found == clashing, [jobs[name] for name in found ^ clashing][:3]


def huge_job(*paths):
    matrix = {"a": {"range": 10000}, "b": {"range": 10000}}
    return {"matrix": matrix, "ops": [LINE], "sinks": [{"path": path} for path in paths]}


@pytest.mark.parametrize(
    "paths", [["{index}.ppm", "{index}.json"], ["{a}/{b}.ppm", "{a}/{b}_mask.ppm"], ["{a}{index:08}.ppm"]]
)
def test_usual_paths_are_proven_without_a_walk(render, paths):
    assert len(list(render.job(huge_job(*paths), "--only", "0").rglob("*.ppm"))) == sum(".ppm" in p for p in paths)


def test_a_huge_job_without_a_proof_is_refused(render):
    assert "put {index}" in fault(render, huge_job("{a}{b}.ppm"), "--only", "0").text


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../a.ppm", "outside"),
        ("in/../../a.ppm", "outside"),
        ("{up}/a.ppm", "outside"),
        ("{here}/a.ppm", "outside"),
        ("~/a.ppm", "inside the output folder"),
        (".render/a.ppm", "for itself"),
        ("manifest.jsonl", "for itself"),
        ("a" * 300 + ".ppm", "255 bytes"),
    ],
)
def test_a_path_stays_in_its_folder(render, path, cause):
    job = {"params": {"up": "'..'", "here": f"'{render.folder}'"}, "ops": [LINE], "sinks": [{"path": path}]}
    assert cause in fault(render, job, env={"HOME": str(render.folder)}).text
    assert [entry.name for entry in render.folder.iterdir()] == ["job.yaml"]
