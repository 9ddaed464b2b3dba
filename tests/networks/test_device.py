import numpy as np
import pytest
from cluster_fixture import cluster  # noqa: F401

from cotube.errors import UsageError
from cotube.networks import device, owner
from cotube.networks.backbone import Backbone
from cotube.networks.device import torch_device
from cotube.networks.weights import MODELS
from cotube.presets import device_for, preset_config
from cotube.runtime.pool import open_pool


@pytest.fixture
def card(monkeypatch):
    """Pretend that there is an NVIDIA card, whose passes work or raise an error, or that torch is missing."""

    def pretend(error=None, installed=True):
        def run(inputs, padding):
            if error:
                raise error
            return list(inputs.values())

        monkeypatch.setattr(owner, "_loaded", lambda session: run)
        monkeypatch.setattr(device, "find_spec", lambda name: installed)
        monkeypatch.setattr(device, "_likely_gpu", lambda: "cuda")

    return pretend


def chosen(name):
    said = []
    return torch_device(name, said.append), " ".join(said)


def test_auto_takes_a_card_that_works_and_says_so(card):
    card()
    assert chosen("auto") == chosen("CUDA") == ("cuda", "The networks run on cuda.")
    assert chosen("CPU") == (None, "")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (
            {"error": RuntimeError("CUDA error: no kernel image is available\nFor debugging")},
            "no kernel image",
        ),
        ({"error": AssertionError("Torch not compiled with CUDA enabled")}, "not compiled with CUDA"),
        ({"installed": False}, "`gpu` extra"),
    ],
)
def test_a_card_that_cannot_run_is_passed_over_unless_it_was_asked_for(card, fault, cause):
    card(**fault)
    found, said = chosen("auto")
    assert found is None
    assert said.startswith("The networks run on the CPU")
    assert cause in said
    assert "debugging" not in said
    with pytest.raises(UsageError, match=f"{cause}.*--device cpu"):
        torch_device("cuda")


def test_the_trial_passes_on_a_device_that_torch_has_and_fails_on_another():
    torch = pytest.importorskip("torch")
    assert device._fault("cpu") == ""
    assert bool(device._fault("mps")) != torch.backends.mps.is_available()


def test_an_unknown_device_lists_the_known_ones():
    with pytest.raises(UsageError, match="auto, cpu, cuda, mps"):
        device_for(preset_config("paper"), "tpu", print, on_cluster=True)


def test_the_papers_preset_has_no_use_for_a_card(card):
    card()
    assert device_for(preset_config("paper"), "auto", pytest.fail, on_cluster=False) is None


def test_a_clients_card_is_not_forced_on_the_clusters_workers(card, request):
    if device._likely_gpu():
        pytest.skip("needs workers without a GPU")
    address, image = request.getfixturevalue("cluster").address, np.zeros((28, 28, 3), np.uint8)
    card()
    auto, cuda = (
        Backbone(
            MODELS["dinov2-small"], None, device_for(preset_config("default"), name, print, on_cluster=True)
        )
        for name in ("auto", "cuda")
    )
    auto.prepare()
    with open_pool(1, address, shared=[]) as pool:
        (layers,) = pool.map(auto.layers, [image])
        with pytest.raises(UsageError, match=r"device cuda of .* cannot be used"):
            pool.map(cuda.layers, [image])
    np.testing.assert_array_equal(layers, Backbone(auto.model).layers(image))
