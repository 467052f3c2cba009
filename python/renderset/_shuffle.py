"""A shuffled order that is worked out a stretch at a time, so that a billion items need no table."""

import hashlib

import numpy as np

from renderset._batch import Indices

_ROUND_COUNT = 8


def _mix(numbers: Indices) -> Indices:
    """Every bit of the result depends on every bit that goes in."""
    for _ in range(2):
        numbers = (numbers ^ numbers >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return numbers ^ numbers >> np.uint64(32)


def shuffled(places: Indices, count: int, seed: int, epoch: int) -> Indices:
    """The items at some places of one order of range(count). It is the same on every machine.

    A Feistel network permutes the numbers below a power of two. One that lands past the end goes through again
    until it is inside, which keeps the map one to one.
    """
    keys = np.frombuffer(hashlib.shake_128(f"{seed} {epoch}".encode()).digest(8 * _ROUND_COUNT), "<u8")
    bit_count = max((count - 1).bit_length(), 2)
    items = places.copy()
    outside = np.arange(len(items))
    while len(outside):
        numbers = items[outside]
        low_bits, high_bits = bit_count // 2, bit_count - bit_count // 2
        for key in keys:
            low = numbers & np.uint64((1 << low_bits) - 1)
            high = (numbers >> np.uint64(low_bits) ^ _mix(low + key)) & np.uint64((1 << high_bits) - 1)
            numbers = low << np.uint64(high_bits) | high
            low_bits, high_bits = high_bits, low_bits
        items[outside] = numbers
        outside = outside[numbers >= count]
    return items
