"""A job as a data set."""

import json
import operator
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Any, SupportsIndex

import numpy as np

from renderset import _native
from renderset._arrays import device_number, take_array
from renderset._batch import Batch, Indices, Labels, Records, as_floats, has_fraction, keep_labels_whole, padded_boxes
from renderset._native import quick
from renderset._source import Loaded, Source, whole
from renderset._task import JobError

Convert = Callable[[Any], Any]

_SAMPLED_ITEMS = 64


def load(
    job: str | os.PathLike[str] | Mapping[str, Any],
    set: Mapping[str, Any] | None = None,
    *,
    threads: int | None = None,
    memory: int | None = None,
) -> "Job":
    """Loads a job file, or a dict of the same keys, whose paths start at the working folder.

    `set`, `threads` and `memory` (in bytes) are as the command's flags. A bad job raises JobError.
    """
    return Job(Source.of(job, set or {}, threads or 0, memory or 0))


class Job:
    """A map-style data set, from `load`. It pickles, and works in threads and in forked processes."""

    def __init__(self, source: Source, key: int | None = None) -> None:
        self._source = source
        self._loaded = Loaded(source, key)
        self._float_params: set[str] | None = None

    def __reduce__(self) -> Any:
        return Job, (self._source, self._loaded.key)

    def _here(self) -> Loaded:
        if self._loaded.process != os.getpid():
            self._loaded = Loaded(self._source, self._loaded.key)
        return self._loaded

    def __repr__(self) -> str:
        return f"<Job {self._source.path}: {len(self)} items of {', '.join(self.names)}>"

    def _repr_png_(self) -> bytes | None:
        return self.sheet() if self._loaded.array_names else None

    @property
    def names(self) -> tuple[str, ...]:
        """The keys of an item."""
        return self._loaded.array_names + self._loaded.record_names

    def __len__(self) -> int:
        return self._loaded.item_count

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: SupportsIndex) -> dict[str, Any]:
        if isinstance(index, slice):
            raise TypeError("a job takes one index; for several, use job.batch(range(start, stop))")
        indices = self._indices([operator.index(index)])
        finish = self._start_arrays(indices, _native.HOST, None, ())
        records = {name: self._records(indices, name, _native.HOST)[0] for name in self._loaded.record_names}
        keep_labels_whole()
        return finish() | records

    def batch(
        self, indices: Iterable[SupportsIndex], device: object = "cpu", *, keys: Collection[str] | None = None
    ) -> Batch:
        """The items' arrays, stacked: NumPy's on the host, and GpuArray on "cuda". `keys` leaves the others out."""
        return self._start_batch(self._indices(indices), device_number(device), keys)()

    def sheet(self, count: int = 24) -> bytes:
        """A PNG of about `count` thumbnails, of items spread over the job."""
        loaded = self._here()
        return loaded.task(quick.render_sheet(loaded.pointer, max(count, 0))).wait()

    def write(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        only: str | Iterable[SupportsIndex] | None = None,
        shard: tuple[int, int] | None = None,
        backend: str = "auto",
        device: int = 0,
        force: bool = False,
        keep_going: bool = False,
    ) -> dict[str, Any]:
        """Writes the files as the command does. Returns `backend`, `items`, `written`, `skipped` and `bytes`."""
        if shard is not None and not 0 <= shard[0] < shard[1]:
            raise ValueError(f"a shard is (number, count), counted from 0, not {shard}")
        if only is not None and not isinstance(only, str):
            only = ",".join(map(str, self._indices(only)))
        device = whole("device, the number of the GPU for backend='cuda',", device)
        options = _native.WriteOptions(
            backend.encode(), None if only is None else only.encode(), device, *(shard or (0, 0)), force, keep_going
        )
        if folder is not None and "\0" in os.fsdecode(folder):
            raise ValueError("a folder's name cannot hold a zero byte")
        loaded = self._here()
        path = None if folder is None else os.fsencode(folder)
        return dict(json.loads(loaded.task(quick.render_write(loaded.pointer, path, options)).wait()))

    def _indices(self, indices: Iterable[SupportsIndex]) -> Indices:
        """Negative ones count from the end."""
        if isinstance(indices, range):
            for end in (*indices[:1], *indices[-1:]):
                self._check_index(end)
            numbers = np.arange(indices.start, indices.stop, indices.step)
        elif isinstance(indices, np.ndarray) and indices.dtype.kind in "iu" and indices.ndim == 1:
            numbers = indices
            for end in (numbers.min(), numbers.max()) if len(numbers) else ():
                self._check_index(int(end))
        else:
            listed = indices.tolist() if hasattr(indices, "tolist") else list(indices)
            if any(isinstance(index, bool | np.bool_) for index in listed):
                raise TypeError("indices are whole numbers, not a mask; use numpy.flatnonzero")
            numbers = np.array([self._check_index(operator.index(index)) for index in listed], np.int64)
        return (numbers.astype(np.int64) % len(self)).astype(np.uint64)

    def _check_index(self, index: int) -> int:
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no item {index}; the job has {len(self)}, counted from 0")
        return index

    def _start_arrays(
        self, indices: Indices, device: int, keys: Collection[str] | None, leading: tuple[int, ...]
    ) -> Callable[[], dict[str, Any]]:
        loaded = self._here()
        arrays = (_native.Array * len(loaded.array_names))()
        wanted = {name: arrays[k] for k, name in enumerate(loaded.array_names) if keys is None or name in keys}
        if not wanted:
            return dict
        for k, name in enumerate(loaded.array_names):
            arrays[k].skip = name not in wanted
        task = loaded.task(quick.render_draw(loaded.pointer, indices.tobytes(), len(indices), device, arrays), arrays)

        def finish() -> dict[str, Any]:
            task.wait()
            return {name: take_array(array, leading, device) for name, array in wanted.items()}

        return finish

    def _parsed(self, indices: Indices, name: str, device: int) -> list[dict[str, Any]]:
        loaded = self._here()
        record = loaded.record_names.index(name)
        task = loaded.task(quick.render_records(loaded.pointer, indices.tobytes(), len(indices), device, record))
        return list(json.loads(b"[" + task.wait()[:-1].replace(b"\n", b",") + b"]"))

    def _find_float_params(self) -> set[str]:
        """JSON drops the point from 1.0, and a param should have one type in all batches."""
        places = np.random.RandomState(0).randint(len(self), size=_SAMPLED_ITEMS, dtype=np.uint64)
        try:
            items = self._parsed(places, "params", _native.HOST)
        except JobError:
            return set()
        return {name for params in items for name, value in params.items() if has_fraction(value)}

    def _records(self, indices: Indices, name: str, device: int, convert: Convert | None = None) -> Records:
        values = self._parsed(indices, name, device)
        if name == "params":
            if self._float_params is None:
                self._float_params = self._find_float_params()
            for param in self._float_params:
                for params in values:
                    if param in params:
                        params[param] = as_floats(params[param])
        records = Records(values if name == "params" else map(Labels, values))
        records.convert = convert
        return records

    def _boxes(self, indices: Indices, device: int, convert: Convert | None) -> dict[str, Any]:
        loaded = self._here()
        found = loaded.task(quick.render_boxes(loaded.pointer, indices.tobytes(), len(indices), device)).wait()
        return _converted(padded_boxes(found, len(indices)), convert)

    def _start_batch(
        self, indices: Indices, device: int, keys: Collection[str] | None, convert: Convert | None = None
    ) -> Callable[[], Batch]:
        """Returns the function that waits for the batch. `convert` is given each array."""
        later: dict[str, Callable[[], Any]] = {
            name: partial(self._records, indices, name, device, convert) for name in self._loaded.record_names
        }
        if self._loaded.has_boxes:
            both = cache(partial(self._boxes, indices, device, convert))
            later |= {"boxes": lambda: both()["boxes"], "classes": lambda: both()["classes"]}
        if keys is not None:
            keys = [keys] if isinstance(keys, str) else list(keys)
            known = (*self._loaded.array_names, *later)
            if unknown := [key for key in keys if key not in known]:
                raise KeyError(f"{unknown[0]!r}; the job has {', '.join(known)}")
            later = {name: make for name, make in later.items() if name in keys}
        finish_arrays = self._start_arrays(indices, device, keys, (len(indices),))
        return lambda: Batch(indices, _converted(finish_arrays(), convert), later)


def _converted(arrays: dict[str, Any], convert: Convert | None) -> dict[str, Any]:
    return {name: convert(array) for name, array in arrays.items()} if convert else arrays
