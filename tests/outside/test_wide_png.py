"""The manual's word on libpng's limit holds, and is no limit of ours."""

import shutil
import subprocess

import pytest


@pytest.mark.parametrize(("width", "opens"), [(1_000_000, True), (1_000_001, False)])
def test_stock_libpng_stops_at_a_million(render, width, opens):
    if not shutil.which("pngtopam"):
        pytest.skip("netpbm is not installed")
    ops = [{"op": "checker", "size": [width, 1], "type": "gray"}]
    out = render.job({"ops": ops, "sinks": [{"path": "a.png"}, {"path": "a.pgm"}]})
    render("diff", out / "a.png", out / "a.pgm")
    assert (subprocess.run(["pngtopam", out / "a.png"], capture_output=True, check=False).returncode == 0) == opens
