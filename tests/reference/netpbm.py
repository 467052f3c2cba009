"""A small, strict reader and writer of P1 to P7."""

import gzip
import re
from pathlib import Path

import numpy as np

from .picture import Picture

TYPES = ["bit", "gray", "rgb"]
TUPLE_TYPES = {"bit": "BLACKANDWHITE", "gray": "GRAYSCALE", "rgb": "RGB"}


def read_netpbm(source):
    """The one image in a path or in bytes, gzipped or not. Comments and alpha are not understood."""
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    magic = int(data[1:2])
    if magic == 7:
        header, body = data.split(b"\nENDHDR\n", 1)
        fields = dict(line.split() for line in header.decode().splitlines()[1:])
        width, height, maxval = (int(fields[name]) for name in ("WIDTH", "HEIGHT", "MAXVAL"))
        kind = {name: kind for kind, name in TUPLE_TYPES.items()}[fields["TUPLTYPE"]]
    else:
        kind = TYPES[(magic - 1) % 3]
        header = re.match(rb"P\d\s+(\d+)\s+(\d+)" + (rb"()\s" if kind == "bit" else rb"\s+(\d+)\s"), data)
        width, height, maxval = (int(number or 1) for number in header.groups())
        body = data[header.end() :]
    if magic <= 3:
        samples = np.array(list(map(int, re.findall(rb"\d" if magic == 1 else rb"\d+", body))))
    elif magic == 4:
        samples = np.unpackbits(np.frombuffer(body, np.uint8).reshape(height, (width + 7) // 8), axis=1)[:, :width]
    else:
        samples = np.frombuffer(body, ">u2" if maxval > 255 else np.uint8)
    samples = samples.astype(np.int64).reshape(height, width, 3 if kind == "rgb" else 1)
    return Picture(kind, maxval, 1 - samples if (magic, kind) == (7, "bit") else samples)


def raster(samples, maxval):
    return samples.astype(">u2" if maxval > 255 else np.uint8).tobytes()


def write_pam(samples, maxval, tuple_type):
    height, width, depth = samples.shape
    header = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL {maxval}\nTUPLTYPE {tuple_type}\nENDHDR\n"
    return header.encode() + raster(samples, maxval)


def write_netpbm(picture, form="raw"):
    """The bytes of an image in the form raw, plain (a line per row) or pam."""
    (width, height), samples, is_bit = picture.size, picture.samples, picture.type == "bit"
    if form == "pam":
        return write_pam(1 - samples if is_bit else samples, picture.maxval, TUPLE_TYPES[picture.type])
    magic = TYPES.index(picture.type) + (1 if form == "plain" else 4)
    header = f"P{magic}\n{width}\n{height}\n" if is_bit else f"P{magic}\n{width} {height}\n{picture.maxval}\n"
    if form == "plain":
        rows = samples.reshape(height, -1).tolist()
        return (header + "".join("".join(f"{sample} " for sample in row) + "\n" for row in rows)).encode()
    packed = np.packbits(samples[..., 0].astype(np.uint8), axis=1) if is_bit else samples
    return header.encode() + raster(packed, picture.maxval)
