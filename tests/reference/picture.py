"""Images, colours and rounding."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from PIL import ImageColor


@dataclass(frozen=True, eq=False)
class Picture:
    type: str
    maxval: int
    samples: np.ndarray  # rows x columns x channels; on a bit image 1 is ink
    slack: object = 0  # how far each sample may be off, where the rules leave that open
    instances: object = 0  # per pixel, the place of the top shape
    shape_count: int = 0

    @classmethod
    def blank(cls, size, type="rgb", maxval=255):
        samples = np.zeros((size[1], size[0], 3 if type == "rgb" else 1), np.int64)
        return cls(type, 1 if type == "bit" else maxval, samples)

    @property
    def size(self):
        return self.samples.shape[1], self.samples.shape[0]

    def coordinates(self):
        """The x and the y of every pixel."""
        return np.meshgrid(*(np.arange(side, dtype=np.int64) for side in self.size))

    def holding(self, samples):
        """This image with other samples; one per pixel serves every channel."""
        samples = np.asarray(samples, np.int64)
        samples = samples[..., None] if samples.ndim == 2 else samples
        return replace(self, samples=np.broadcast_to(samples, self.samples.shape).copy())

    def near(self, values, error=1e-6):
        """This image with real values, rounded and clamped, that are known to within `error`."""
        low, middle, high = (np.clip(np.floor(values + 0.5 + off), 0, self.maxval) for off in (-error, 0, error))
        return replace(self.holding(middle), slack=self.holding(high - low).samples)

    def color(self, written):
        """The samples of a colour as a job writes it."""
        if isinstance(written, int):
            rgb = [written] * 3
        elif not isinstance(written, str):
            rgb = written
        elif self.type == "bit":
            return np.array([int(luma(ImageColor.getrgb(written)) < 128)])
        else:
            rgb = [divide(channel * self.maxval, 255) for channel in ImageColor.getrgb(written)]
        return np.array(rgb if self.type == "rgb" else [luma(rgb)], np.int64)

    def showing(self, paint):
        """This image with an RGB pattern, given as a function of the maxval."""
        if self.type == "bit":
            return self.holding(luma(paint(255)) < 128)
        rgb = paint(self.maxval)
        return self.holding(rgb if self.type == "rgb" else luma(rgb))


def exact(number):
    """The decimal that a job spells."""
    return Fraction(str(number))


def rounded(number):
    return math.floor(Fraction(number) + Fraction(1, 2))


def divide(top, bottom):
    """Whole numbers' quotient, rounded with halves up."""
    return (2 * top + bottom) // (2 * bottom)


def luma(rgb):
    return divide(np.asarray(rgb, np.int64) @ np.array([299, 587, 114]), 1000)


def pair(value):
    return list(value) if isinstance(value, (list, tuple)) else [value, value]


def mix(under, over, opacity, coverage=8192):
    alpha = (coverage * rounded(opacity * 65536) + 4096) >> 13
    return (under * (65536 - alpha) + over * alpha + 32768) >> 16
