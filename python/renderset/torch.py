"""Batches of tensors for PyTorch, rendered ahead."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, SupportsIndex

import numpy as np
import torch

from renderset import _native
from renderset._arrays import GpuArray, device_number
from renderset._batch import Batch, Indices
from renderset._job import Job
from renderset._shuffle import shuffled

__all__ = ["Loader"]

_ORDERED_AT_ONCE = 16384


def _as_tensor(array: Any, device: int) -> Any:
    if isinstance(array, GpuArray):
        return torch.from_dlpack(array)
    if array.dtype == np.uint16 and not hasattr(torch, "uint16"):
        array = array.astype(np.int32)
    tensor = torch.from_numpy(array)
    return tensor if device == _native.HOST else tensor.to(f"cuda:{device}", non_blocking=True)


class Loader:
    """Goes through a job once each epoch, in place of a DataLoader. It needs no workers.

    `indices` picks a part of the job, and `keys` some of an item's keys. Under torch.distributed each rank takes
    its own share; the first items are used again to even them out, unless `drop_last` cuts each to whole batches.
    `prefetch` batches are rendered ahead, on threads and CUDA streams of their own.
    """

    def __init__(
        self,
        job: Job,
        batch_size: int = 1,
        shuffle: bool = False,
        *,
        device: object = "cpu",
        drop_last: bool = False,
        seed: int = 0,
        indices: Iterable[SupportsIndex] | None = None,
        keys: Collection[str] | None = None,
        prefetch: int | None = None,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if not isinstance(job, Job):
            raise TypeError(f"a Loader takes a Job, not a {type(job).__name__}; for a part of one, give indices=")
        distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
        self.rank = rank if rank is not None else torch.distributed.get_rank() if distributed else 0
        self.world_size = (
            world_size if world_size is not None else torch.distributed.get_world_size() if distributed else 1
        )
        if prefetch is None:
            prefetch = 2 if device_number(device) == _native.HOST else 8
        if batch_size < 1 or prefetch < 0:
            raise ValueError(f"batch_size must be 1 or more and prefetch 0 or more, not {batch_size} and {prefetch}")
        if not 0 <= self.rank < self.world_size:
            raise ValueError(f"there is no rank {self.rank} of {self.world_size}; they count from 0")
        self.job, self.batch_size, self.shuffle, self.drop_last = job, batch_size, shuffle, drop_last
        self.device, self.seed, self.prefetch = device, seed, prefetch
        self.keys = keys if keys is None or isinstance(keys, str) else tuple(keys)
        device_number(device)
        self._items: range | Indices = range(len(job))
        if isinstance(indices, range):
            job._indices([*indices[:1], *indices[-1:]])
            self._items = indices
        elif indices is not None:
            self._items = job._indices(indices)
        self.epoch = 0
        self._position = 0  # in the epoch's order: what all ranks have handed out
        self._resumes = False

    def set_epoch(self, epoch: int) -> None:
        """Each epoch has its own order, which all ranks share."""
        if epoch != self.epoch:
            self.epoch, self._position, self._resumes = epoch, 0, False

    def state_dict(self) -> dict[str, int]:
        """Where the loader is: after the last batch that it handed out, however far it has rendered ahead."""
        return {"epoch": self.epoch, "position": self._position} | self._order()

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """The next pass goes on from there. The batch size and the number of ranks may differ."""
        for name, value in self._order().items():
            if state[name] != value:
                raise ValueError(f"the state is of a loader with {name}={state[name]}, and this one has {value}")
        self.epoch, self._position, self._resumes = state["epoch"], state["position"], True

    def _order(self) -> dict[str, int]:
        return {"items": len(self._items), "shuffle": self.shuffle, "seed": self.seed}

    def _share(self, start: int) -> int:
        """How many items each rank takes, from `start` on."""
        left = max(len(self._items) - start, 0)
        if self.drop_last:
            return left // (self.world_size * self.batch_size) * self.batch_size
        return -(-left // self.world_size)

    def __len__(self) -> int:
        return -(-self._share(0) // self.batch_size)

    def _batches(self, start: int, epoch: int) -> Iterator[Indices]:
        share, count = self._share(start), len(self._items)
        stretch = -(-_ORDERED_AT_ONCE // self.batch_size) * self.batch_size
        for first in range(0, share, stretch):
            turns = np.arange(first, min(first + stretch, share))
            places = ((start + self.rank + turns * self.world_size) % count).astype(np.uint64)
            if self.shuffle:
                places = shuffled(places, count, self.seed, epoch)
            if isinstance(self._items, range):
                items = self.job._indices(self._items.start + places.astype(np.int64) * self._items.step)
            else:
                items = self._items[places]
            yield from (items[at : at + self.batch_size] for at in range(0, len(items), self.batch_size))

    def __iter__(self) -> Iterator[Batch]:
        if not self._resumes:
            self._position = 0
        return self._render(self._position, self.epoch, device_number(self.device))

    def _render(self, position: int, epoch: int, device: int) -> Iterator[Batch]:
        """Each pass counts for itself, so the place is right again at its next batch after a peek from another."""
        self._resumes = False
        batches = self._batches(position, epoch)
        convert = partial(_as_tensor, device=device)
        ahead: deque[Callable[[], Batch]] = deque()
        try:
            while True:
                while len(ahead) <= self.prefetch and (indices := next(batches, None)) is not None:
                    ahead.append(self.job._start_batch(indices, device, self.keys, convert))
                if not ahead:
                    break
                batch = ahead.popleft()()
                position += len(batch.indices) * self.world_size
                self._position = position
                yield batch
        finally:
            ahead.clear()
        self._position = 0
