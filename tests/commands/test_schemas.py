"""The generated files are fresh, and a real validator agrees with the job schema."""

import copy
import json

import jsonschema
import pytest
import yaml

from conftest import ROOT

JOBS = sorted(path for folder in ("jobs", "bench/jobs", "tests/cases/good") for path in (ROOT / folder).glob("*.yaml"))
VALIDATOR = jsonschema.Draft7Validator(json.loads((ROOT / "schemas/job.schema.json").read_text()))
GOOD = {
    "matrix": {"w": {"range": [4, 8]}},
    "archive": {"path": "{shard}.tar"},
    "ops": [{"op": "line", "size": ["w", 4], "from": [0, 0], "to": [3, 3], "launch": {"block": 32}}],
    "sinks": [{"path": "{index}.ppm"}],
}


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("schemas/job.schema.json", "schema"),
        ("schemas/manifest.schema.json", "schema manifest"),
        ("docs/ops.md", "ops --format markdown"),
    ],
)
def test_a_generated_file_is_fresh(render, path, command):
    fresh = (ROOT / path).read_text() == render(*command.split()).stdout
    assert fresh, f"run: render {command} > {path}"


@pytest.mark.parametrize("name", ["job", "manifest"])
def test_the_schemas_are_draft_7(render, name):
    schema = json.loads(render("schema", name).stdout)
    assert jsonschema.validators.validator_for(schema) is jsonschema.Draft7Validator
    jsonschema.Draft7Validator.check_schema(schema)


def test_every_field_of_an_op_is_described():
    cases = VALIDATOR.schema["definitions"]["op"]["allOf"]
    fields = [field for case in cases for field in case["then"]["properties"].values() if "$ref" not in field]
    assert len(fields) > 100
    assert all(field["description"] for field in fields)


@pytest.mark.parametrize("path", JOBS, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_validator_accepts_every_job(path):
    VALIDATOR.validate(yaml.safe_load(path.read_bytes()))


def test_the_validator_accepts_every_ops_example(render):
    for op in json.loads(render("ops", "--format", "json").stdout):
        VALIDATOR.validate(yaml.safe_load(op["example"]))


@pytest.mark.parametrize(
    ("place", "key", "value"),
    [
        ([], "sead", 1),
        ([], "version", 99),
        ([], "sinks", []),
        (["archive"], "itmes", 5),
        (["matrix", "w"], "step", 2),
        (["ops", 0], "colr", "red"),
        (["ops", 0], "sigma", 2),
        (["ops", 0], "op", "lien"),
        (["ops", 0], "opacity", 2),
        (["ops", 0], "maxval", 65536),
        (["ops", 0], "to", None),
        (["ops", 0, "launch"], "gird", 1),
        (["sinks", 0], "asci", True),
        (["sinks", 0], "compression", 12),
    ],
)
def test_the_validator_and_check_both_refuse(render, place, key, value):
    VALIDATOR.validate(GOOD)
    render("check", render.write(GOOD))
    job = part = copy.deepcopy(GOOD)
    for step in place:
        part = part[step]
    part[key] = value
    assert not VALIDATOR.is_valid(job)
    render("check", render.write(job), status=2)
