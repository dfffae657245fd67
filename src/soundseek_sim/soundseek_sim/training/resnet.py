"""ResNet-18 as a frozen reader of depth images. Its weights come from the model hub, by name."""

from functools import cache

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from soundseek.vision.camera import DepthImage

MODEL = "timm/resnet18.a1_in1k"
FEATURES_SHAPE = (512, 2, 2)
_IMAGE_SHAPE = (64, 64)
_RANGE_M = 10.0
_IMAGENET_MEAN, _IMAGENET_SPREAD = 0.45, 0.226


@torch.no_grad()
def depth_features(depth: DepthImage | None) -> np.ndarray:
    """All zero with no camera."""
    if depth is None:
        return np.zeros(FEATURES_SHAPE, np.float32)
    grey = torch.from_numpy(np.nan_to_num(depth.depth_m / _RANGE_M).clip(0, 1).astype(np.float32))
    grey = functional.interpolate(grey[None, None], _IMAGE_SHAPE)
    return resnet18((grey.expand(1, 3, -1, -1) - _IMAGENET_MEAN) / _IMAGENET_SPREAD)[0].numpy()


def resnet18(images: Tensor) -> Tensor:
    """The last stage's maps."""
    x = functional.max_pool2d(_convolve(images, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for stage in range(1, 5):
        for block in range(2):
            name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            inner = _convolve(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
            skip = _convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride) if stride > 1 else x
            x = (_convolve(inner, f"{name}.conv2", f"{name}.bn2", 1) + skip).relu()
    return x


def _convolve(x: Tensor, convolution: str, norm: str, stride: int) -> Tensor:
    weights = _pretrained()
    kernel = weights[f"{convolution}.weight"]
    mean, variance, gain, bias = (
        weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
    )
    return functional.batch_norm(
        functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2), mean, variance, gain, bias
    )


@cache
def _pretrained() -> dict[str, Tensor]:
    return load_file(hf_hub_download(MODEL, "model.safetensors"))
