"""Graphs on a GPU. The process that starts the workers owns the device, and they send it their inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotube.errors import CotubeError
from cotube.networks.batching import Batcher, Request
from cotube.networks.graph import Feed
from cotube.runtime.worker import in_parent
from cotube.types import Floats

BATCH_VALUES = 2**24
"""The most input values in a batch, which bounds the memory used on the device: about 17,000 patches."""
SHORT = 512
"""Sequences up to this length share batches. So do longer ones, within a factor of two."""
STEP = 64
"""Sequences are padded to a multiple of this, so that the device sees few shapes."""


@dataclass(frozen=True)
class DeviceSession:
    """A `Session` on a torch device. It is small, and names a graph that only the owner loads."""

    device: str
    build: Callable[..., bytes]
    """A module-level function that returns the float graph."""
    arguments: tuple[Any, ...] = ()
    sequential: bool = False
    """Whether the second axis of every input and output is one sequence of tokens, which may be padded."""

    def __call__(self, feeds: Sequence[Feed]) -> list[list[Floats]]:
        arrays = {id(x): x for feed in feeds for x in feed.values()}  # What feeds share is sent once.
        narrow = {key: x.astype(precision(self.device)) for key, x in arrays.items()}
        answers = in_parent(
            _serve, self, [{name: narrow[id(x)] for name, x in feed.items()} for feed in feeds]
        )
        return [[x.astype(np.float32) for x in outputs] for outputs in answers]


def precision(device: str) -> type[np.floating]:
    """Return the type of a device's numbers."""
    return np.float32 if device == "cpu" else np.float16


def first_line(error: BaseException) -> str:
    """Return what went wrong, without the advice on debugging that torch adds."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _serve(session: DeviceSession, feeds: Sequence[Feed]) -> list[list[NDArray]]:
    def kind(feed: Feed) -> object:
        if session.sequential:
            return (max(_length(feed), SHORT) - 1).bit_length()
        return tuple(x.shape for x in feed.values())

    return _batcher(
        [Request((session, kind(one)), sum(x.size for x in one.values()), (session, one)) for one in feeds]
    )


def _length(feed: Feed) -> int:
    return int(next(iter(feed.values())).shape[1])


def _run(batch: Sequence[Request]) -> list[list[NDArray]]:
    (session, *_), feeds = zip(*(request.content for request in batch), strict=True)
    length = max(map(_length, feeds))
    length += -length % STEP if session.sequential else 0
    padding = [length - _length(feed) for feed in feeds]
    inputs = {name: _stacked([feed[name] for feed in feeds], padding) for name in feeds[0]}
    try:
        outputs = _loaded(session)(inputs, padding)
    except RuntimeError as error:
        raise CotubeError(
            f"The networks cannot run on {session.device} ({first_line(error)}). "
            "Free the device, or use --device cpu."
        ) from error
    if not session.sequential:
        return [list(own) for own in zip(*outputs, strict=True)]
    return [[x[item, :, : x.shape[2] - extra] for x in outputs] for item, extra in enumerate(padding)]


def _stacked(arrays: Sequence[NDArray], padding: Sequence[int]) -> NDArray:
    first = arrays[0]
    stack = np.zeros((len(arrays), len(first), first.shape[1] + padding[0], *first.shape[2:]), first.dtype)
    for place, array in zip(stack, arrays, strict=True):
        place[:, : array.shape[1]] = array
    return stack


@lru_cache(maxsize=7)  # The trial, the backbone at two depths, and the segmenter's halves at two sizes.
def _loaded(session: DeviceSession) -> Callable[..., list[NDArray]]:
    from cotube.networks.torch_graph import TorchGraph

    return TorchGraph(session.build(*session.arguments), session.device, precision(session.device))


_batcher = Batcher(_run, BATCH_VALUES)
