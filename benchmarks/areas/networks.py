"""Each network under ONNX Runtime, beside the same weights in eager torch.

Torch comes with the `train` extra, since the networks' definitions are OncoDesk's.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.clock import Clock
from benchmarks.table import CALL, Row, compared

# The pack's file, the shape of one input, and how many the app sends at once.
_NETWORKS = {
    "Outline network": ("tumour-outline/network.onnx", (5, 32, 32, 32), 8),
    "3D lesion network": ("nodule-suspicion/network-0.onnx", (4, 24, 24, 24), 16),
    "EfficientNetV2-B0": ("recurrence-slices/network.onnx", (1, 128, 128), 6),
}


def rows(bench: Bench) -> Iterator[Row]:
    ours, theirs = bench.side(infer, False), bench.side(infer, True)
    for name in ours:
        task, _, size = name.partition(": ")
        yield from compared(size, CALL, {task: ours[name]}, {"torch": {task: theirs[name]}}, within=1e-3)


def infer(clock: Clock, in_torch: bool) -> None:
    """A first call loads the model, but not the library."""
    from oncodesk.workflows.catalogue import BUNDLED

    load = _torch() if in_torch else _onnx()
    for task, (file, shape, usual) in _NETWORKS.items():
        model = (BUNDLED / file).read_bytes()
        for count in (1, usual, 10 * usual):
            batch, loaded = np.random.default_rng(0).standard_normal((count, *shape), np.float32), cache(load)
            clock.time(
                f"{task}: Batch of {count}",
                lambda: loaded(task, model)(batch),  # noqa: B023 - it is called before the loop goes on
                lambda output: output.reshape(len(output), -1).mean(axis=1),
            )


def _onnx() -> Callable[[str, bytes], Callable[[Any], Any]]:
    from oncodesk.packs.onnx_runtime import Network

    def load(_: str, model: bytes) -> Callable[[Any], Any]:
        network = Network(model)
        return lambda batch: network(batch)[0]

    return load


def _torch() -> Callable[[str, bytes], Callable[[Any], Any]]:
    import torch

    from oncodesk.methods.esbp.efficientnet import SliceNetwork, pretrained_weights
    from oncodesk.methods.esbp.settings import Settings
    from oncodesk.methods.networks.export import load_weights
    from oncodesk.methods.segmenter.network import OutlineNetwork
    from oncodesk.methods.transfer_3d.network import LesionNetwork

    torch.set_grad_enabled(False)
    layout = pretrained_weights(Settings.model_fields["weights"].default)
    makers = dict(zip(_NETWORKS, [OutlineNetwork, LesionNetwork, lambda: SliceNetwork(layout)], strict=True))

    def load(task: str, model: bytes) -> Callable[[Any], Any]:
        network = makers[task]().eval()
        load_weights(network, model)

        def call(batch: Any) -> Any:
            output = network(torch.from_numpy(batch))
            return (output[0] if isinstance(output, tuple) else output).numpy()

        return call

    return load
