import numpy as np
import pytest

from cotube.demo import scene
from cotube.networks import owner
from cotube.networks.weights import MODELS, checked_weights


@pytest.fixture(scope="package")
def weights_folder(tmp_path_factory):
    """A folder with nothing but the small model's model.safetensors."""
    folder = tmp_path_factory.mktemp("weights")
    (folder / "model.safetensors").write_bytes(checked_weights(MODELS["dinov2-small"], None).read_bytes())
    return folder


@pytest.fixture(scope="package")
def picture():
    """A balloon over hills, 12 by 21 patches."""
    return next(scene("balloon/meadow.mp4"))[0][::2, ::2][6:174, :294].copy()


@pytest.fixture
def half_precision(monkeypatch):
    """Make torch on the CPU compute as it would on a GPU."""
    monkeypatch.setattr(owner, "precision", lambda device: np.float16)
    owner._loaded.cache_clear()
    yield
    owner._loaded.cache_clear()
