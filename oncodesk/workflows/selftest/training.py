"""Whether the full edition can learn, and can turn what it learns into a pack's network."""

import importlib.util
import sys
from pathlib import Path

import numpy as np

from oncodesk.workflows.selftest.expecting import expect, expect_near
from oncodesk.workflows.selftest.record import NotApplicable

_PIXELS = 32


def check_training(_: Path) -> str:
    if importlib.util.find_spec("torch") is None:
        raise NotApplicable("This edition does not train.")
    import torch

    from oncodesk.methods.esbp.efficientnet import SliceNetwork, local_weights, pretrained_weights
    from oncodesk.methods.esbp.settings import Settings
    from oncodesk.methods.networks.export import to_onnx
    from oncodesk.packs.onnx_runtime import Network

    name = Settings.model_fields["weights"].default
    if local_weights(name) is None and not getattr(sys, "frozen", False):
        raise NotApplicable(f"The starting weights {name} have not been downloaded.")
    network = SliceNetwork(pretrained_weights(name))
    slices = torch.linspace(-1, 1, _PIXELS**2).reshape(1, 1, _PIXELS, _PIXELS)
    optimiser = torch.optim.Adam(network.output.parameters(), lr=1e-3)
    before = network(slices).mean()
    (-before).backward()
    optimiser.step()
    after = network(slices).mean().item()
    expect(after > before.item(), "A training step did not move the network's answer.")
    exported = Network(to_onnx(network, (1, _PIXELS, _PIXELS)))(slices.numpy())[0]
    expect_near("The exported network's answer", float(np.mean(exported)), after, 0.05 * after)
    return f"A network took a step from {name}, and gives the same answer once exported."
