"""What an ESBP recipe may set, and what a pack keeps."""

import math
from typing import Literal

from pydantic import Field

from oncodesk.methods.lesions.fusion import Fusion
from oncodesk.methods.lesions.settings import LesionSettings, Limits
from oncodesk.records.frozen import Frozen

Region = Literal["tumour", "lungs"]
BATCH = 16
TKI, CHECKPOINT_INHIBITOR, CHEMOTHERAPY = "tki", "checkpoint-inhibitor", "chemotherapy"


class Settings(LesionSettings):
    weights: str = "timm/tf_efficientnetv2_b0.in1k"
    """ImageNet weights: a name on Hugging Face, or the path of its `model.safetensors`."""
    region: Region = "tumour"
    pixels: int = Field(128, ge=32, multiple_of=32)
    frozen_stages: int = Field(5, ge=0)
    """How many of the network's six stages keep their ImageNet weights."""
    epochs: int = Field(16, ge=1)
    """An epoch draws as many slices as there are scans."""
    fewest_steps: int = Field(128, ge=1)
    """A small cohort's epochs are a step or two each, too few to find even a plain signal."""
    learning_rate: float = 3e-4
    inner_folds: int = Field(2, ge=2)
    """A network is trained without each, to give the scores that fit the calibration and the threshold."""
    arm: str | None = None
    """The column that names the treatment. Only `tki` is trained on; the other two are compared."""

    def steps(self, scans: int) -> int:
        return max(math.ceil(self.epochs * scans / BATCH), self.fewest_steps)


class Parameters(Frozen):
    limits: Limits
    region: Region
    pixels: int
    fusion: Fusion
    threshold: float
    """An ESBP score from here up is on the better side."""
    separates: bool = False
    """Whether the better side did do better among held-out patients."""
