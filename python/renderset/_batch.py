"""What a job gives: batches whose labels are made only when they are asked for."""

import sys
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

import numpy as np
import numpy.typing as npt

Indices = npt.NDArray[np.uint64]


class Labels(dict[str, Any]):
    """One item's labels. A DataLoader leaves them as a list, since items differ in how many shapes they have."""


def keep_labels_whole() -> None:
    """Tells PyTorch so, if it is in use."""
    if collate := sys.modules.get("torch.utils.data._utils.collate"):
        collate.default_collate_fn_map.setdefault(Labels, lambda items, **_: Records(items))


class Records(list[dict[str, Any]]):
    """A dict for each item. A name in place of a number gives that field of all items, stacked if it can be."""

    convert: Callable[[npt.NDArray[Any]], Any] | None = None

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        values = [record[key] for record in self]
        if not _are_alike_numbers(values):
            return values
        column = np.array(values)
        return self.convert(column) if self.convert else column


def _are_alike_numbers(values: list[Any]) -> bool:
    if values and all(isinstance(value, list) for value in values):
        return len(set(map(len, values))) == 1 and _are_alike_numbers([each for value in values for each in value])
    return all(isinstance(value, int | float) for value in values)


def has_fraction(value: object) -> bool:
    return any(map(has_fraction, value)) if isinstance(value, list) else isinstance(value, float)


def as_floats(value: object) -> object:
    return list(map(as_floats, value)) if isinstance(value, list) else float(value) if isinstance(value, int) else value


_BOX = np.dtype([("place", "u8"), ("id", "u4"), ("class", "i4"), ("box", "i4", 4)])


def padded_boxes(packed: bytes, item_count: int) -> dict[str, Any]:
    """From RenderBox records. Object k + 1 is in row k; a row with no object to show has zeros, and class -1."""
    found = np.frombuffer(packed, _BOX)
    shape = item_count, int(found["id"].max(initial=0))
    boxes, classes = np.zeros((*shape, 4), np.float32), np.full(shape, -1, np.int64)
    rows = found["place"], found["id"] - 1
    boxes[rows], classes[rows] = found["box"], found["class"]
    return {"boxes": boxes, "classes": classes}


class Batch(MutableMapping[str, Any]):
    """The keys of an item, each with an axis for the items in front. `indices` says which they are."""

    def __init__(self, indices: Indices, arrays: dict[str, Any], later: dict[str, Callable[[], Any]]) -> None:
        self.indices = indices.astype(np.int64)
        self._values, self._later = arrays, later
        self._keys = dict.fromkeys((*arrays, *later))

    def __getitem__(self, key: str) -> Any:
        if key not in self._values:
            if key not in self._keys:
                raise KeyError(f"{key!r}; the batch has {', '.join(self._keys)}")
            self._values[key] = self._later[key]()
        return self._values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._values[key], self._keys[key] = value, None

    def __delitem__(self, key: str) -> None:
        del self._keys[key]
        self._values.pop(key, None)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"<Batch of {len(self.indices)} items: {', '.join(self._keys)}>"

    def __reduce__(self) -> Any:
        return Batch, (self.indices, dict(self), {})
