"""Trains a small network to tell triangles, squares and discs apart, on images that never touch a disk.

usage: train_shapes.py [TRAINING IMAGES]
"""

import sys

import torch
from torch import nn

import renderset

TRAINING, HELD_OUT = int(sys.argv[1]) if len(sys.argv) > 1 else 60_000, 1000
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
figure = {"op": "polygon", "sides": "sides[kind]", "center": ["uniform(10, 14)"] * 2, "radius": "uniform(7, 10)"}
job = renderset.load(
    {
        "version": 2,
        "count": TRAINING + HELD_OUT,
        "params": {"kind": "randrange(3)", "sides": [3, 4, 40]},
        "ops": [
            {"op": "fill", "size": 24, "color": ["randrange(90)"] * 3},
            figure | {"angle": "uniform(0, 360)", "color": ["randrange(150, 256)"] * 3, "antialias": True},
            {"op": "noise", "kind": "gaussian", "amount": 6},
        ],
    }
)


def scores(images: torch.Tensor) -> torch.Tensor:
    return network(images.permute(0, 3, 1, 2) / 128 - 1)


torch.manual_seed(0)
blocks = [(nn.Conv2d(a, b, 3, 2, 1), nn.BatchNorm2d(b), nn.ReLU()) for a, b in ((3, 16), (16, 32), (32, 64))]
network = nn.Sequential(*sum(blocks, ()), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 3)).to(DEVICE)
optimizer = torch.optim.Adam(network.parameters(), 0.003)
for batch in renderset.torch.Loader(job, 64, shuffle=True, device=DEVICE, indices=range(TRAINING)):
    optimizer.zero_grad()
    nn.functional.cross_entropy(scores(batch["image"]), batch["params"]["kind"]).backward()
    optimizer.step()

network.eval()
(batch,) = renderset.torch.Loader(job, HELD_OUT, device=DEVICE, indices=range(TRAINING, len(job)))
right = scores(batch["image"]).argmax(1) == batch["params"]["kind"]
print(f"on {DEVICE}, where chance is 0.333, the held-out accuracy is {right.float().mean():.3f}")
