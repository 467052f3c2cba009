"""The distance from points to an ellipse, which defines version 2's outlines."""

import numpy as np

from .areas import turn


def distance_to_ellipse(x, y, center, radii, angle=0):
    """In the first quadrant the distance has one minimum over the curve's parameter, which bisection finds."""
    u, v = (abs(part) for part in turn(*np.broadcast_arrays(x - center[0], y - center[1]), -angle))
    a, b = radii
    low, high = np.zeros(u.shape), np.full(u.shape, np.pi / 2)
    for _ in range(50):
        t = (low + high) / 2
        closing = (a * np.cos(t) - u) * a * np.sin(t) > (b * np.sin(t) - v) * b * np.cos(t)
        low, high = np.where(closing, t, low), np.where(closing, high, t)
    return np.hypot(a * np.cos(low) - u, b * np.sin(low) - v)
