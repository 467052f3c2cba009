"""The benchmark's images from a PyTorch DataLoader, with an OpenCV worker on each core."""

from typing import Any

import cv2
import torch
from opencv_sets import Image, leaves_image, lined_image


class Pictures:
    def __init__(self, workload: str, count: int) -> None:
        self.workload, self.count = workload, count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> dict[str, Image]:
        return {"image": leaves_image(index) if self.workload == "leaves" else lined_image(index)[0]}


def make_loader(workload: str, count: int, batch_size: int, workers: int, device: str) -> Any:
    cv2.setNumThreads(1)
    return torch.utils.data.DataLoader(
        Pictures(workload, count), batch_size, num_workers=workers, pin_memory=device == "cuda", persistent_workers=True
    )
