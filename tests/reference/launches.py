"""What a launch reaches, and the tables of index-dump."""


def dimensions(value):
    return value if isinstance(value, list) else [value, 1]


def reach(launch):
    """The threads across and down; without a grid, enough for any work."""
    block, grid = dimensions(launch["block"]), dimensions(launch.get("grid", [2**31, 2**31]))
    return block[0] * grid[0], block[1] * grid[1]


def index_dump(op, field):
    """Rows of pairs, with None where no thread came."""
    (w, h), (block_w, block_h), (across, down) = op["size"], dimensions(op["launch"]["block"]), reach(op["launch"])

    def record(x, y):
        if field == "warp":
            return divmod(y % block_h * block_w + x % block_w, 32)
        return {"block": (x // block_w, y // block_h), "thread": (x % block_w, y % block_h), "xy": (x, y)}[field]

    return [[record(x, y) if x < across and y < down else None for x in range(w)] for y in range(h)]


def index_table(op, field):
    rows = [[cell or ("-", "-") for cell in row] for row in index_dump(op, field)]
    digits = max(2, *(len(str(number)) for row in rows for cell in row for number in cell))
    left, right = "()" if field == "xy" else "[]"
    return "".join("".join(f"{left}{a:>{digits}} {b:>{digits}}{right}" for a, b in row) + "\n" for row in rows)
