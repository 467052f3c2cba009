"""The declarations of render.h. A call through `library` lets go of the GIL."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

HOST = -1
DONE, RUNNING, BAD_INPUT, FAILED, GPU_FAILED = range(5)


class Options(ctypes.Structure):
    _fields_ = (
        ("text", c_char_p),
        ("text_nbytes", c_size_t),
        ("set", POINTER(c_char_p)),
        ("threads", c_int),
        ("memory", c_size_t),
    )


class Array(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("nbytes", c_size_t),
        ("skip", c_bool),
        ("height", c_int32),
        ("width", c_int32),
        ("channels", c_int32),
        ("sample_nbytes", c_int32),
        ("memory", c_void_p),
    )


class WriteOptions(ctypes.Structure):
    _fields_ = (
        ("backend", c_char_p),
        ("only", c_char_p),
        ("device", c_int),
        ("shard", c_uint64),
        ("shard_count", c_uint64),
        ("force", c_bool),
        ("keep_going", c_bool),
    )


_PATH = str(Path(__file__).with_name("librenderset.so"))
library = ctypes.CDLL(_PATH)
# For calls that return at once: taking the GIL back from a busy thread would cost more than they do.
quick = ctypes.PyDLL(_PATH)


class TaskPointer(c_void_p):
    """Stops its task if Ctrl-C comes just as it is returned, before anything else owns it."""

    def __del__(self) -> None:
        if self.value:
            library.render_task_free(self)


_SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "render_version": (c_char_p, []),
    "render_wait": (c_int, [c_void_p, c_int]),
    "render_errors": (c_char_p, [c_void_p]),
    "render_warnings": (c_char_p, [c_void_p]),
    "render_result": (c_void_p, [c_void_p, POINTER(c_size_t)]),
    "render_task_free": (None, [c_void_p]),
    "render_load": (TaskPointer, [c_char_p, POINTER(Options), POINTER(c_void_p)]),
    "render_job_free": (None, [c_void_p]),
    "render_item_count": (c_uint64, [c_void_p]),
    "render_job_key": (c_uint64, [c_void_p]),
    "render_array_name": (c_char_p, [c_void_p, c_size_t]),
    "render_record_name": (c_char_p, [c_void_p, c_size_t]),
    "render_draw": (TaskPointer, [c_void_p, c_char_p, c_size_t, c_int, POINTER(Array)]),
    "render_memory_free": (None, [c_void_p]),
    "render_records": (TaskPointer, [c_void_p, c_char_p, c_size_t, c_int, c_size_t]),
    "render_has_boxes": (c_bool, [c_void_p]),
    "render_boxes": (TaskPointer, [c_void_p, c_char_p, c_size_t, c_int]),
    "render_sheet": (TaskPointer, [c_void_p, c_size_t]),
    "render_write": (TaskPointer, [c_void_p, c_char_p, POINTER(WriteOptions)]),
    "renderset_capsule": (ctypes.py_object, [c_void_p, POINTER(c_int64), c_int, c_int, c_bool]),
}
for _name, (_result, _arguments) in _SIGNATURES.items():
    for _function in (getattr(library, _name), getattr(quick, _name)):
        _function.restype, _function.argtypes = _result, _arguments
