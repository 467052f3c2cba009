"""The pictures that ready-made jobs read are those of jobs/inputs.yaml."""

from conftest import ROOT, manifest

JOBS = ROOT / "jobs"


def test_the_copies_of_the_inputs_are_current(render):
    render(JOBS / "inputs.yaml", "--out", "inputs")
    made = {entry["path"] for entry in manifest(render.folder / "inputs")[1]}
    assert made == {str(path.relative_to(JOBS)) for path in JOBS.glob("**/*.png")}
    for path in made:
        render("diff", render.folder / "inputs" / path, JOBS / path)
