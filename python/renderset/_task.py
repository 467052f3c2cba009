"""Waiting for the library's tasks, and their messages as exceptions and warnings."""

import ctypes
import os
import re
import warnings
import weakref
from typing import Any

from renderset import _native
from renderset._native import TaskPointer, library, quick

# Python handles a signal only between calls.
_WAIT_MILLISECONDS = 50


class RenderError(Exception):
    """Its text is what the `render` command would print."""


class JobError(RenderError, ValueError):
    """A fault in the job, in a file that it reads, or in an argument."""


class GpuError(RenderError, RuntimeError):
    """There is no usable GPU, or it failed."""


class RenderWarning(UserWarning):
    """What the `render` command would warn of."""


_ERRORS = {_native.BAD_INPUT: JobError, _native.GPU_FAILED: GpuError}


def _free(pointer: TaskPointer, arrays: Any, job: object) -> None:
    """Holds on to the arrays and the job, which a running task uses."""
    (library if quick.render_wait(pointer, 0) == _native.RUNNING else quick).render_task_free(pointer)
    pointer.value = None
    for array in arrays:
        quick.render_memory_free(array.memory)


class Task:
    """Stops and frees its work when it is closed or dropped, or when Python exits."""

    def __init__(self, pointer: TaskPointer, job: object, folder: str, arrays: Any = ()) -> None:
        """Paths in `folder` are shown from there, as they were given."""
        self.pointer, self.folder = pointer, folder
        self.close = weakref.finalize(self, _free, pointer, arrays, job)

    def _text(self, message: bytes) -> str:
        text = os.fsdecode(message).rstrip("\n")
        return re.sub(rf"(?<![^\s'(]){re.escape(self.folder)}/", "", text) if self.folder else text

    def wait(self, *, warns: bool = True) -> bytes:
        """Returns the result. Ctrl-C stops the task."""
        try:
            status = quick.render_wait(self.pointer, 0)
            while status == _native.RUNNING:
                status = library.render_wait(self.pointer, _WAIT_MILLISECONDS)
            if warns and (warning := quick.render_warnings(self.pointer)):
                warnings.warn(self._text(warning), RenderWarning, stacklevel=4)
            if status != _native.DONE:
                raise _ERRORS.get(status, RenderError)(self._text(quick.render_errors(self.pointer)))
        except BaseException:
            self.close()
            raise
        nbytes = ctypes.c_size_t()
        return ctypes.string_at(quick.render_result(self.pointer, nbytes), nbytes.value)
