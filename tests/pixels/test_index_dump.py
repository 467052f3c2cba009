"""index-dump as tables and as colour maps."""

import csv
import gzip
from collections import defaultdict
from random import Random

import numpy as np
import pytest
from pixel_cases import job_of, pictures, run_every_way

from reference.launches import index_dump, index_table

FIELDS = ["block", "thread", "xy"]


def dump(size, block, grid=None):
    return {
        "op": "index-dump",
        "size": size,
        "launch": {"block": block} | ({"grid": grid, "partial": True} if grid else {}),
    }


def random_dumps():
    rng = Random(1)
    dumps = [
        dump([1001, 2], 1024),
        dump([101, 1], 1),
        dump([100, 3], 1),
        dump([2, 1100], [1, 300]),
        dump([120, 90], [7, 9]),
    ]
    dumps += [dump([300, 2], 50, 2), dump([300, 2], 101, 1), dump([3, 3], 1024, 9)]
    for _ in range(30):
        size, block, grid = ([rng.randint(1, top) for _ in range(2)] for top in (30, 12, 5))
        dumps.append(dump(size, block, rng.choice([None, grid])))
    return dumps


@pytest.mark.parametrize("field", [*FIELDS, "warp"])
def test_text_tables(render, field):
    dumps = random_dumps()
    sinks = [{"path": extension, "field": field} for extension in (".txt", ".txt.gz")]
    out = run_every_way(render, job_of([[op] for op in dumps], sinks))
    for number, op in enumerate(dumps):
        table = (out / f"{number}.txt").read_bytes()
        assert table.decode().split("\n") == index_table(op, field).split("\n"), op
        assert gzip.decompress((out / f"{number}.txt.gz").read_bytes()) == table


def test_csv_has_a_row_per_pixel(render):
    dumps = random_dumps()
    out = run_every_way(render, job_of([[op] for op in dumps], [{"path": ".csv"}]))
    for number, op in enumerate(dumps):
        header, *rows = csv.reader((out / f"{number}.csv").read_text().splitlines())
        blocks, threads = index_dump(op, "block"), index_dump(op, "thread")
        cells = [
            (x, y, *(blocks[y][x] or ["", ""]), *(threads[y][x] or ["", ""])) for y, x in np.ndindex(*op["size"][::-1])
        ]
        assert header == ["x", "y", "block_x", "block_y", "thread_x", "thread_y"]
        assert rows == [list(map(str, cell)) for cell in cells], op


@pytest.mark.parametrize("field", FIELDS)
def test_a_small_map_is_enlarged_with_borders_and_marks_missed_pixels(render, field):
    op = dump([20, 10], [8, 4], [2, 2])
    (picture,) = pictures(render, [[op]], field=field)
    scale = picture.size[0] // 20
    assert scale >= 8 and picture.size == (20 * scale, 10 * scale)
    colors = defaultdict(set)
    for y, row in enumerate(index_dump(op, field)):
        for x, value in enumerate(row):
            cell = picture.samples[y * scale : (y + 1) * scale, x * scale : (x + 1) * scale]
            colors[value] |= set(map(tuple, cell[1:, 1:].reshape(-1, 3).tolist()))
            if value:
                assert (not cell[:, 0].any(), not cell[0].any()) == (x % 8 == 0, y % 4 == 0)
    hatching = colors.pop(None)
    assert len(hatching) == 2
    assert all(len(shades) == 1 for shades in colors.values())
    assert len(set.union(hatching, {(0, 0, 0)}, *colors.values())) == len(colors) + 3


def test_a_large_map_keeps_its_size_and_tells_neighbouring_blocks_apart(render):
    (picture,) = pictures(render, [[dump([600, 200], [2, 2])]], field="block")
    blocks = picture.samples[::2, ::2]
    assert picture.size == (600, 200)
    assert np.array_equal(picture.samples, blocks.repeat(2, 0).repeat(2, 1))
    assert min(abs(np.diff(blocks, axis=axis)).max(axis=2).min() for axis in (0, 1)) >= 32


def test_csv_of_warps_has_their_numbers_and_lanes(render):
    op = dump([14, 9], [6, 7], [2, 2])
    out = run_every_way(render, job_of([[op]], [{"path": ".csv", "field": "warp"}]))
    rows = csv.DictReader((out / "0.csv").read_text().splitlines())
    expected = [tuple(map(str, cell or ("", ""))) for row in index_dump(op, "warp") for cell in row]
    assert [(row["warp"], row["lane"]) for row in rows] == expected


def cells_of(picture, columns):
    """The colours in each cell of a map, but for its borders."""
    scale = picture.size[0] // columns
    cells = picture.samples.reshape(-1, scale, columns, scale, 3)[:, 1:, :, 1:]
    return [[set(map(tuple, row[:, x].reshape(-1, 3).tolist())) for x in range(columns)] for row in cells]


def test_a_map_of_warps_shows_idle_threads_dark_and_hatched(render):
    op = dump([20, 10], [12, 8])
    (picture,) = pictures(render, [[op]], field="warp")
    cells, warps = cells_of(picture, 24), index_dump(op | {"size": [24, 16]}, "warp")
    assert len(cells) == 16
    colors = {warps[y][x][0]: min(cells[y][x]) for y, x in np.ndindex(10, 20)}
    assert len(set(colors.values())) == 3
    for y, x in np.ndindex(16, 24):
        color = colors[warps[y][x][0]]
        assert cells[y][x] == ({color} if x < 20 and y < 10 else {tuple(part // 4 for part in color), (128, 128, 128)})


@pytest.mark.parametrize("field", FIELDS)
def test_any_map_shows_idle_threads_on_request(render, field):
    short, huge = pictures(
        render, [[dump([20, 10], [8, 4], [3, 2])], [dump([20, 10], 8, [2000, 10])]], field=field, idle=True
    )
    idle = [[(128, 128, 128) in cell for cell in row] for row in cells_of(short, 24)]
    assert idle == [[x >= 20 and y < 8 for x in range(24)] for y in range(10)]
    assert huge.size == (512, 80)


def test_idle_is_only_for_maps(render):
    job = {"ops": [dump([4, 4], 8)], "sinks": [{"path": "a.txt", "idle": True}]}
    assert "idle is for the picture of an index dump" in render(render.write(job), status=2).stderr
