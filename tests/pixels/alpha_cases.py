"""Images with alpha, in and out of jobs, as the floats of reference.compositing."""

import numpy as np
from pixel_cases import job_of, run_every_way

from reference.compositing import premultiplied


def random_image(seed, size, maxval=255, gray=False, alpha=True):
    """With clear, solid and half-seen pixels."""
    generator = np.random.default_rng(seed)
    samples = generator.integers(0, maxval + 1, (size[1], size[0], 4))
    if gray:
        samples[..., 1:3] = samples[..., :1]
    kinds = generator.integers(0, 3 if alpha else 1, samples.shape[:2])
    samples[..., 3] = np.choose(kinds, [maxval, 0, samples[..., 3]])
    return samples / maxval


def save(render, name, image, maxval=255, gray=False, alpha=True):
    """Writes a PAM file, and returns its name."""
    samples = np.round(image * maxval)[..., ([0] if gray else [0, 1, 2]) + [3] * alpha]
    height, width, depth = samples.shape
    kind = ("GRAYSCALE" if gray else "RGB") + "_ALPHA" * alpha
    header = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL {maxval}\nTUPLTYPE {kind}\nENDHDR\n"
    (render.folder / name).write_bytes(header.encode() + samples.astype(">u2" if maxval > 255 else "u1").tobytes())
    return name


def load(path):
    header, _, raster = path.read_bytes().partition(b"ENDHDR\n")
    words = dict(line.split() for line in header.decode().splitlines()[1:])
    width, height, depth, maxval = (int(words[key]) for key in ("WIDTH", "HEIGHT", "DEPTH", "MAXVAL"))
    samples = np.frombuffer(raster, ">u2" if maxval > 255 else "u1").reshape(height, width, depth) / maxval
    alpha = samples[..., -1:] if depth % 2 == 0 else np.ones((height, width, 1))
    return np.concatenate([samples[..., [0, 1, 2] if depth > 2 else [0, 0, 0]], alpha], axis=-1)


def images(render, cases):
    """The image of each case, once every way of running them has given the same."""
    job = job_of(cases, [{"path": ".pam"}]) | {"version": 2}
    for op in job["ops"]:
        if "source" in op:
            op["source"] = f"{op['id'].split('_')[0]}_{op['source']}"
    out = run_every_way(render, job)
    return [load(out / f"{number}.pam") for number in range(len(cases))]


def seen_error(actual, expected):
    """The largest difference that shows over any background."""
    return abs(premultiplied(actual) - premultiplied(expected)).max()
