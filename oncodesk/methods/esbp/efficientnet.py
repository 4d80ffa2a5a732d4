"""EfficientNetV2 (Tan and Le, 2021), laid out so that timm's TensorFlow-ported weights load into it.

Widths and depths are read from the weights, so this one class is B0, S and their kin.
"""

import itertools
import sys
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import nn
from torch.nn.functional import conv2d, pad, silu

import oncodesk_models
from oncodesk.records.problems import Refusal

Weights = Mapping[str, torch.Tensor]

_STAGE_STRIDES = (1, 2, 2, 2, 1, 2)
_CARRIED = Path(oncodesk_models.__file__).parent / "starting-weights"
_FILE = "model.safetensors"


def local_weights(name_or_path: str) -> Path | None:
    """A file, the copy that the full edition carries, or one in the Hugging Face cache."""
    if name_or_path.endswith(".safetensors"):
        return Path(name_or_path)
    if (carried := _CARRIED / name_or_path / _FILE).exists():
        return carried
    if getattr(sys, "frozen", False):
        return None
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(name_or_path, _FILE)
    return Path(cached) if isinstance(cached, str) else None


def pretrained_weights(name_or_path: str) -> Weights:
    """A name that is not here is downloaded, except by an installer's build, which has no client for that."""
    from safetensors.torch import load_file

    try:
        if path := local_weights(name_or_path):
            return load_file(path)
        from huggingface_hub import hf_hub_download

        return load_file(hf_hub_download(name_or_path, _FILE))
    except Exception as error:  # the hub, its HTTP client and safetensors each have their own errors
        raise Refusal(
            f"The ImageNet weights {name_or_path} cannot be loaded ({type(error).__name__}). "
            "Without a network, copy their model.safetensors here and give its path as the setting `weights`."
        ) from error


class _Convolution(nn.Module):
    """A convolution with its batch norm folded in: batches here are too small to renew the statistics."""

    def __init__(
        self, weights: Weights, name: str, norm: str, stride: int = 1, depthwise: bool = False
    ) -> None:
        super().__init__()
        scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-3).sqrt()
        self.kernel = nn.Parameter(weights[f"{name}.weight"].clone())
        self.bias = nn.Parameter(weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale)
        self.scale = nn.Buffer(scale[:, None, None, None])
        self.stride, self.groups = stride, len(scale) if depthwise else 1

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        padding = self.kernel.shape[-1] // 2
        if self.stride == 2:  # TensorFlow pads an even side on the right and at the bottom alone
            maps, padding = pad(maps, (0, 1, 0, 1)), 0
        return conv2d(
            maps, self.kernel * self.scale, self.bias, self.stride, int(padding), groups=self.groups
        )


class _Excitation(nn.Module):
    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        narrow, wide = weights[f"{name}.conv_reduce.weight"].shape[:2]
        self.conv_reduce, self.conv_expand = nn.Conv2d(wide, narrow, 1), nn.Conv2d(narrow, wide, 1)
        self.load_state_dict({key: weights[f"{name}.{key}"] for key in self.state_dict()})

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps * self.conv_expand(silu(self.conv_reduce(maps.mean((2, 3), keepdim=True)))).sigmoid()


class _Block(nn.Module):
    def __init__(self, weights: Weights, name: str, stride: int) -> None:
        super().__init__()

        def convolution(part: str, norm: int, stride: int = 1) -> _Convolution:
            return _Convolution(weights, f"{name}.{part}", f"{name}.bn{norm}", stride, part == "conv_dw")

        layers: list[nn.Module]
        if f"{name}.conv.weight" in weights:
            layers = [convolution("conv", 1, stride), nn.SiLU()]
        elif f"{name}.conv_exp.weight" in weights:
            layers = [convolution("conv_exp", 1, stride), nn.SiLU(), convolution("conv_pwl", 2)]
        else:
            layers = [convolution("conv_pw", 1), nn.SiLU(), convolution("conv_dw", 2, stride), nn.SiLU()]
            layers += [_Excitation(weights, f"{name}.se"), convolution("conv_pwl", 3)]
        first, *_, last = [layer.kernel for layer in layers if isinstance(layer, _Convolution)] * 2
        self.layers, self.is_residual = nn.Sequential(*layers), stride == 1 and first.shape[1] == len(last)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps + self.layers(maps) if self.is_residual else self.layers(maps)


class SliceNetwork(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.stem = nn.Sequential(_Convolution(weights, "conv_stem", "bn1", stride=2), nn.SiLU())
        self.stages = nn.Sequential()
        for stage, stride in enumerate(_STAGE_STRIDES):
            names = (f"blocks.{stage}.{block}" for block in itertools.count())
            present = itertools.takewhile(lambda name: f"{name}.bn1.weight" in weights, names)
            self.stages.append(
                nn.Sequential(*(_Block(weights, n, 1 if i else stride) for i, n in enumerate(present)))
            )
        self.head = nn.Sequential(_Convolution(weights, "conv_head", "bn2"), nn.SiLU())
        self.output = nn.Conv2d(len(weights["conv_head.weight"]), 1, 1)
        for parameter in self.output.parameters():
            nn.init.zeros_(parameter)

    def freeze(self, stages: int) -> None:
        self.stem.requires_grad_(stages == 0)
        self.stages[:stages].requires_grad_(False)

    def forward(self, slices: torch.Tensor) -> torch.Tensor:
        """A coarse map for each grey slice, whose mean is the log odds of the event: its own heat map."""
        return self.output(self.head(self.stages(self.stem(slices.repeat(1, 3, 1, 1)))))[:, 0]
