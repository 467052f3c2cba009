"""The drawing rules in plain Python, written from the manual and sharing no code with the product."""

from .netpbm import read_netpbm, write_netpbm
from .philox import philox
from .picture import Picture
from .scene import draw

__all__ = ["Picture", "draw", "philox", "read_netpbm", "write_netpbm"]
