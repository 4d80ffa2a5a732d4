"""Running a pack's networks: on a GPU when one works, else on the CPU, and saying which it was."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oncodesk.records.problems import Refusal

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads

import onnxruntime

CPU = "CPUExecutionProvider"
GPUS = {"CUDAExecutionProvider": "GPU (CUDA)", "DmlExecutionProvider": "GPU (DirectML)"}
# TensorFloat-32 would change the third digit of a score.
_OPTIONS = {"CUDAExecutionProvider": {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}}
GPU_TOLERANCE = 1e-3
"""How far a GPU's first answer may lie from the CPU's, as a fraction of the largest output."""
NOT_STARTED = "could not be started"
_FATAL_ONLY = 4
_ONE_GPU_RUN = threading.Lock()  # DirectML allows one at a time
_may_use_gpu = ContextVar("may_use_gpu", default=True)
# A tensor names another file under the key "location". Protocol buffers put its length before it, in one
# byte or padded, so this finds every such tensor however deeply it is nested.
_EXTERNAL_DATA_KEYS = (b"\x08location", b"\x80\x00location", b"\x88\x00location")


@contextmanager
def cpu_only() -> Iterator[None]:
    """For the networks that this thread loads meanwhile."""
    token = _may_use_gpu.set(False)
    try:
        yield
    finally:
        _may_use_gpu.reset(token)


def gpu_provider() -> str | None:
    """The GPU runtime that is installed. There may still be no GPU for it."""
    return next((name for name in GPUS if name in onnxruntime.get_available_providers()), None)


class Network:
    """One ONNX model with one input. A GPU is trusted only once it has given the CPU's answer."""

    def __init__(self, model: bytes) -> None:
        if any(key in model for key in _EXTERNAL_DATA_KEYS):
            raise Refusal("The model's network refers to files outside itself. Save it as one ONNX file.")
        self._gpu: onnxruntime.InferenceSession | None = None
        self._gpu_agreed = False
        self.device = "CPU"
        """What ran last, in words for the screen."""
        try:
            self._cpu = _session(model, CPU)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise Refusal(f"The model's network cannot be loaded: {error}") from error
        if _may_use_gpu.get() and (provider := gpu_provider()):
            self._start_gpu(model, provider)

    def __call__(self, batch: ArrayLike) -> list[NDArray[np.float32]]:
        feed = {self._cpu.get_inputs()[0].name: np.ascontiguousarray(batch, np.float32)}
        if self._gpu is None:
            return self._cpu.run(None, feed)
        try:
            with _ONE_GPU_RUN:
                outputs = self._gpu.run(None, feed)
        except Exception:
            self._fall_back("failed while running")
            return self(batch)
        if not self._gpu_agreed and not all(map(_agree, outputs, self._cpu.run(None, feed))):
            self._fall_back("gave a different answer")
            return self(batch)
        self._gpu_agreed = True
        return outputs

    def _start_gpu(self, model: bytes, provider: str) -> None:
        try:
            session = _session(model, provider)
        except Exception:
            session = None
        # ONNX Runtime may hand back a CPU session without a word.
        if session is not None and session.get_providers()[0] == provider:
            self._gpu, self.device = session, GPUS[provider]
        else:
            self._fall_back(NOT_STARTED)

    def _fall_back(self, reason: str) -> None:
        self._gpu, self.device = None, f"CPU (the GPU {reason})"


def _session(model: bytes, provider: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = provider == CPU  # DirectML refuses it
    # Idle threads that spin would take the cores from the window and from the next network.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [(provider, _OPTIONS.get(provider, {}))]
    return onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)


def _agree(gpu: NDArray[np.float32], cpu: NDArray[np.float32]) -> bool:
    return np.allclose(gpu, cpu, rtol=0, atol=GPU_TOLERANCE * max(np.abs(cpu).max(), 1))
