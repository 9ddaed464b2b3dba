"""Choose where the networks run."""

import logging
import platform
import shutil
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

import numpy as np

from cotube.errors import UsageError
from cotube.networks.graph import Graph
from cotube.networks.owner import DeviceSession, first_line
from cotube.runtime.worker import in_parent

DEVICES = ("auto", "cpu", "cuda", "mps")

_choosing = threading.Lock()


def device_name(name: str) -> str | None:
    """Check a user's choice, without looking at this machine. None stands for ONNX Runtime on the CPU."""
    if name.lower() not in DEVICES:
        raise UsageError(f"There is no device {name!r}. Choose one of {', '.join(DEVICES)}.")
    return None if name.lower() == "cpu" else name.lower()


def torch_device(name: str, notify: Callable[[str], None] = lambda _: None) -> str | None:
    """Return the torch device to use here, or None. Where there is a sign of a GPU, say which it is."""
    wanted = device_name(name)
    return wanted and _chosen(wanted, notify)


def owners_device(wanted: str | None) -> str | None:
    """Return the torch device that this process's networks run on. On a cluster, each node has its own."""
    return wanted and in_parent(_owners_choice, wanted)


def _owners_choice(wanted: str) -> str | None:
    with _choosing:
        return _remembered(wanted)


@cache
def _remembered(wanted: str) -> str | None:
    # Only a cluster's workers are left to settle `auto`, and their logs are where they can say so.
    return _chosen(wanted, logging.getLogger(__name__).warning if wanted == "auto" else lambda _: None)


def _chosen(wanted: str, notify: Callable[[str], None]) -> str | None:
    device = _likely_gpu() if wanted == "auto" else wanted
    if device is None:
        return None
    if not (fault := _fault(device)):
        notify(f"The networks run on {device}.")
        return device
    if wanted != "auto":
        raise UsageError(
            f"The device {device} of {platform.node()} cannot be used: {fault}. Or use --device cpu."
        )
    notify(f"The networks run on the CPU, as {device} cannot be used: {fault}.")
    return None


def _likely_gpu() -> str | None:
    """Importing torch takes seconds, so first look for a sign of a GPU."""
    if sys.platform == "darwin" and platform.machine() == "arm64":
        return "mps"
    return "cuda" if shutil.which("nvidia-smi") else None


def _fault(device: str) -> str:
    """Try one pass. torch also calls a card available for which it has no kernels."""
    if not find_spec("torch"):
        return "torch is missing. Install cotube's `gpu` extra"
    try:
        DeviceSession(device, _trial_graph)([{"pixels": np.ones((1, 3, 8, 8), np.float32)}])
    except Exception as error:  # A build without CUDA asserts, and a broken one fails to import.
        return f"{first_line(error.__cause__ or error)}. Check torch's build and the driver"
    return ""


def _trial_graph() -> bytes:
    """Return a tiny graph with the networks' kinds of layer."""
    ones = np.ones((16, 16), np.float32)
    graph = Graph({"norm.weight": ones[0], "norm.bias": ones[0]}, quantise=False)
    x = graph.op("Conv", "pixels", np.ones((16, 3, 1, 1), np.float32), ones[0], strides=[1, 1], pads=[0] * 4)
    x = graph.op("ReduceMax", graph.reshape(x, -1, 4, 2, 4, 2, 16), np.array([2, 4]), keepdims=0)
    x = graph.affine(graph.norm(graph.reshape(x, 1, 16, 16), "norm"), ones, ones[0])
    graph.op("Gelu", graph.attention(x, x, x, 1), output="tokens")
    return graph.serialised({"pixels": (1, 3, 8, 8)}, {"tokens": (1, 16, 16)})
