"""Thin lines, as the (step, x, y) that they paint inside an image. Steps count from the first one over it."""

import math

from .picture import rounded


def midpoint(start, end, size):
    start, end = [rounded(value) for value in start], [rounded(value) for value in end]
    order = 1 if abs(end[0] - start[0]) >= abs(end[1] - start[1]) else -1
    (m0, n0), (m1, n1) = sorted([start[::order], end[::order]])
    (major_side, minor_side), dm, dn = size[::order], m1 - m0, n1 - n0
    for m in range(max(m0, 0), min(m1 + 1, major_side)):
        n = n0 + (2 * (m - m0) * dn + dm) // (2 * dm) if dm else n0
        if 0 <= n < minor_side:
            yield m - max(m0, 0), *(m, n)[::order]


def slope(start, end, size, multiply_add=lambda a, x, b: a * x + b):
    (sx, sy), (ex, ey) = map(float, start), map(float, end)
    if sx == ex:
        return
    a = (ey - sy) / (ex - sx)
    b = multiply_add(-a, sx, sy)
    first = max(math.ceil(min(sx, ex)), 0)
    for x in range(first, min(math.ceil(max(sx, ex)), size[0])):
        y = int(multiply_add(a, x, b))
        if min(sy, ey) <= y < max(sy, ey) and 0 <= y < size[1]:
            yield x - first, x, y
