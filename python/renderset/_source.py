"""All that a job is loaded from, so that another process can load the same one."""

import ctypes
import json
import operator
import os
import re
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from renderset import _native
from renderset._native import library
from renderset._task import JobError, Task

# JSON leaves these as they are, and YAML refuses them or reads them as line breaks.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"a job cannot hold {value!r}")


def whole(name: str, value: object) -> int:
    if not isinstance(value, SupportsIndex):
        raise TypeError(f"{name} must be an int, not {value!r}")
    return operator.index(value)


def _as_yaml(value: object, indent: int | None = None) -> bytes:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, default=_plain)
    return _UNSAFE_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()


@dataclass(frozen=True)
class Source:
    folder: str  # the working folder at the time, if `path` starts there
    path: str
    text: bytes | None  # None if the file cannot be read, for the library to say why
    overrides: tuple[bytes, ...]
    threads: int
    memory: int

    @staticmethod
    def of(
        job: str | os.PathLike[str] | Mapping[str, Any], overrides: Mapping[str, Any], threads: int, memory: int
    ) -> "Source":
        text: bytes | None
        if isinstance(job, Mapping):
            path, text = "job", _as_yaml(job, indent=1)
        else:
            path = os.fsdecode(job)
            try:
                text = Path(path).read_bytes()
            except OSError:
                text = None
        if not (0 <= whole("threads", threads) < 2**31 and 0 <= whole("memory", memory) < 2**63):
            raise ValueError(f"threads={threads} or memory={memory} is out of range")
        folder = "" if os.path.isabs(path) else os.getcwd().rstrip("/")
        settings = tuple(name.encode() + b"=" + _as_yaml(value) for name, value in overrides.items())
        return Source(folder, path, text, settings, threads, memory)


class Loaded:
    """The library's job, which serves only the process that loaded it."""

    def __init__(self, source: Source, key: int | None = None) -> None:
        """`key` is that of an earlier load, which this one must match."""
        self.process, self.folder = os.getpid(), source.folder
        overrides = (ctypes.c_char_p * (len(source.overrides) + 1))(*source.overrides)
        options = _native.Options(source.text, len(source.text or b""), overrides, source.threads, source.memory)
        path = os.fsencode(os.path.join(source.folder + "/", source.path))
        self.pointer = ctypes.c_void_p()
        weakref.finalize(self, library.render_job_free, self.pointer)
        self.task(library.render_load(path, options, self.pointer)).wait(warns=key is None)
        self.key: int = library.render_job_key(self.pointer)
        if key not in (None, self.key):
            raise JobError(
                f"{source.path}: the files that it lists or reads have changed since it was loaded, so this copy "
                "would have other items; load the job again"
            )
        self.item_count: int = library.render_item_count(self.pointer)
        self.has_boxes: bool = library.render_has_boxes(self.pointer)
        self.array_names = self._names(library.render_array_name)
        self.record_names = self._names(library.render_record_name)

    def _names(self, name_of: Callable[[object, int], bytes]) -> tuple[str, ...]:
        return tuple(name.decode() for name in takewhile(bool, (name_of(self.pointer, k) for k in count())))

    def task(self, pointer: _native.TaskPointer, arrays: Any = ()) -> Task:
        return Task(pointer, self, self.folder, arrays)
