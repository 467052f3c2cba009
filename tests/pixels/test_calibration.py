"""Labels follow a warp: OpenCV finds the corners of jobs/calibration.yaml where they say, and recovers its lens."""

import json

import numpy as np
import pytest
import yaml
from PIL import Image
from pixel_cases import run_every_way

from conftest import ROOT
from reference.compositing import mapped, matrix_of
from reference.optics import distorted, spots_on_input

CORNERS = (9, 6)


def boards(out):
    """Each picture, and its labelled corners."""
    for path in sorted(out.glob("*.png")):
        (board,) = json.loads(path.with_suffix(".json").read_text())["objects"]
        assert all(seen for *_, seen in board["keypoints"])
        yield np.asarray(Image.open(path)), np.array(board["keypoints"], np.float32)[:, :2]


def found_corners(cv2, image, labelled):
    found, corners = cv2.findChessboardCorners(image, CORNERS)
    assert found
    corners = cv2.cornerSubPix(image, corners, (5, 5), (-1, -1), (cv2.TERM_CRITERIA_EPS, 0, 1e-4)).reshape(-1, 2)
    return min(corners, corners[::-1], key=lambda order: abs(order - labelled).sum())


def test_opencv_finds_the_corners_where_the_labels_say(render):
    cv2 = pytest.importorskip("cv2")
    render(ROOT / "jobs/calibration.yaml", "--out", "out")
    misses = [found_corners(cv2, *board) - board[1] for board in boards(render.folder / "out")]
    assert len(misses) == 20
    assert np.linalg.norm(misses, axis=-1).max() < 0.1


def test_calibrate_camera_recovers_the_lens(render):
    """The job's boards have any perspective at all, so they are given poses that one camera could see."""
    cv2 = pytest.importorskip("cv2")
    camera = np.array([[500, 0, 319.5], [0, 500, 239.5], [0, 0, 1]])
    generator, poses = np.random.default_rng(1), []
    for _ in range(20):
        turn = cv2.Rodrigues(generator.uniform(-0.45, 0.45, 3))[0][:, :2]
        shift = generator.uniform([-2.5, -1, 13], [2.5, 1, 15]) - turn @ [5, 3.5]
        poses.append((camera @ np.column_stack([turn, shift])).tolist())
    job = yaml.safe_load((ROOT / "jobs/calibration.yaml").read_text())
    job["params"] = {"poses": poses}
    job["ops"][1]["transform"] = {"matrix": "poses[index]"}
    views = [found_corners(cv2, *board) for board in boards(render.job(job))]
    board = np.array([[k % 9, k // 9, 0] for k in range(54)], np.float32)
    miss, found, coefficients, *_ = cv2.calibrateCamera(
        [board] * 20, views, (640, 480), None, None, flags=cv2.CALIB_FIX_K3
    )
    assert miss < 0.05
    assert found == pytest.approx(camera, abs=0.5)
    assert (abs(coefficients - [-0.2, 0.05, 0, 0, 0]) < [0.005, 0.01, 0.001, 0.001, 1e-9]).all()


def test_masks_boxes_and_keypoints_follow(render):
    lens = {"focal": 120, "center": [50, 40], "k1": 0.3, "p1": 0.02}
    turn = {"angle": 25, "scale": 1.2, "about": [60, 40], "move": [-8, 3]}
    job = {
        "ops": [
            {"op": "rect", "size": [120, 90], "center": [45, 40], "extent": [40, 30], "label": "box"},
            {"id": "flat", "op": "ellipse", "center": [70, 45], "radius": 15, "label": "disc"},
            {"op": "warp", "to": [100, 80], "transform": turn, "lens": lens, "outside": "white"},
        ],
        "sinks": [
            {"input": "flat", "path": "before.npy", "field": "objects"},
            {"input": "flat", "path": "before.json", "labels": "objects"},
            {"path": "after.npy", "field": "objects"},
            {"path": "after.json", "labels": "objects"},
        ],
    }
    out = run_every_way(render, job)
    before, after = (np.load(out / f"{name}.npy") for name in ("before", "after"))
    x, y = np.moveaxis(np.floor(spots_on_input(matrix_of(**turn), [100, 80], lens) + 0.5).astype(int), -1, 0)
    assert np.array_equal(after, np.pad(before, 100)[y + 100, x + 100])
    flat, bent = (json.loads((out / f"{name}.json").read_text())["objects"] for name in ("before", "after"))
    for old, new in zip(flat, bent, strict=True):
        rows, columns = np.nonzero(after == new["id"])
        assert new["area"] == len(rows) > 0
        assert new["bbox"] == [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        expected = distorted(mapped(matrix_of(**turn), np.array(old["keypoints"])[:, :2]), **lens)
        assert np.array(new["keypoints"])[:, :2] == pytest.approx(expected, abs=1e-3)
    assert bent[0]["visible"] == pytest.approx(flat[0]["visible"], abs=0.03)


def test_a_keypoint_wraps_round_with_its_object(render):
    dot = {"op": "ellipse", "size": [40, 30], "center": [35, 5], "radius": 3, "label": "dot"}
    roll = {"op": "warp", "outside": "wrap", "transform": {"move": [95, -10]}}
    out = render.job({"ops": [dot, roll], "sinks": [{"path": "a.json", "labels": "objects"}]})
    assert json.loads((out / "a.json").read_text())["objects"][0]["keypoints"] == [[10, 25, 1]]
