"""A Markdown table that is printed row by row, so that a long benchmark shows its results as they come."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness import Failed, Missing

Cell = str | int | float | None
NAME_WIDTH = 38


def show(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 100 else f"{cell:#.3g}"


class Table:
    def __init__(self) -> None:
        self.columns: tuple[str, ...] = ()
        self.rows: list[dict[str, Cell]] = []
        self.failed = False

    def start(self, *columns: str) -> None:
        self.columns = columns
        self._print(*columns)
        self._print("-" * NAME_WIDTH, *("-" * (max(len(column), 9) - 1) + ":" for column in columns[1:]))

    def add(self, name: str, *cells: Cell) -> None:
        self.rows.append(dict(zip(self.columns, (name, *cells), strict=True)))
        self._print(name, *cells)

    @contextmanager
    def attempt(self, name: str) -> Iterator[str]:
        """Turns whatever is missing or fails inside into a row that says so."""
        try:
            yield name
        except (Missing, Failed) as problem:
            outcome = "skipped" if isinstance(problem, Missing) else "FAILED"
            self.failed |= isinstance(problem, Failed)
            self.rows.append({self.columns[0]: name, outcome.lower(): str(problem)})
            print(f"| {name:{NAME_WIDTH}} | {outcome}: {problem} |", flush=True)

    def _print(self, name: str, *cells: Cell) -> None:
        padded = (show(cell).rjust(max(len(column), 9)) for column, cell in zip(self.columns[1:], cells, strict=True))
        print(f"| {name:{NAME_WIDTH}} | {' | '.join(padded)} |", flush=True)
