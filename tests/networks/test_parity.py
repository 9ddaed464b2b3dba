"""The ONNX graph and the torch path, against transformers and each other. All on the CPU."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file

import cotube
from cotube.arrays import resized, unit
from cotube.boxes import iou
from cotube.demo import scene
from cotube.networks.backbone import Backbone, OnnxNetwork, normalised
from cotube.networks.backbone_graph import build_graph
from cotube.networks.weights import MODELS
from cotube.video import write_video

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from cotube.networks.torch_network import pretrained, shared_network  # noqa: E402

SMALL = MODELS["dinov2-small"]


def cosines(first, second):
    return (unit(first) * unit(second)).sum(axis=-1)


@pytest.fixture(scope="module")
def reference():
    """Tokens and the class token's last attention, from the model as its publisher configures it."""
    model = transformers.AutoModel.from_pretrained(
        SMALL.repository, revision=SMALL.revision, attn_implementation="eager"
    )

    def run(image):
        pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.inference_mode():
            output = model(torch.tensor(pixels).float().permute(2, 0, 1)[None], output_attentions=True)
        return output.last_hidden_state[0].numpy(), output.attentions[-1][0, :, 0, 5:].mean(dim=0).numpy()

    return run


@pytest.fixture(scope="module")
def float_graph(weights_folder):
    weights = load_file(weights_folder / "model.safetensors")
    graph = build_graph(weights, quantise=False)
    return OnnxNetwork(graph, weights["embeddings.position_embeddings"], threads=1)


@pytest.mark.parametrize("grid", [(12, 21), (7, 4), (2, 45)])
def test_the_float_graph_matches_transformers_on_every_patch(float_graph, reference, picture, grid):
    image = resized(picture, np.multiply(grid, 14))
    tokens, expected = float_graph(image)[0], reference(image)[0]
    assert cosines(tokens, expected).min() > 0.99999
    assert_allclose(tokens, expected, atol=5e-3)


def test_the_int8_graph_stays_close_to_transformers(reference, picture):
    tokens, attention = Backbone(SMALL)(picture)
    true_tokens, true_attention = reference(picture)
    found = cosines(tokens.reshape(attention.size, -1), true_tokens[5:])
    assert found.mean() > 0.985  # Measured: 0.992, 0.92 and 0.997.
    assert found.min() > 0.85
    assert np.corrcoef(attention.ravel(), true_attention)[0, 1] > 0.99


def test_the_torch_path_gives_transformers_tokens_and_attention(weights_folder, reference, picture):
    tokens, attention = Backbone(SMALL, weights_folder, "cpu")(picture)
    true_tokens, true_attention = reference(picture)
    assert_allclose(tokens.reshape(attention.size, -1), true_tokens[5:], atol=5e-3)
    assert_allclose(attention.ravel(), true_attention / true_attention.mean(), rtol=5e-3)


def test_threads_share_one_model_and_get_what_the_graph_gives(weights_folder, float_graph, picture):
    images = [picture[shift : shift + 56, : 70 + 14 * (shift % 2)] for shift in range(0, 90, 15)]

    def ask(image):
        network = shared_network(weights_folder / "model.safetensors", "cpu")
        return network, network(image)

    with ThreadPoolExecutor(6) as threads:
        networks, answers = zip(*threads.map(ask, images), strict=True)
    assert len(set(networks)) == 1
    for image, answer in zip(images, answers, strict=True):
        assert_allclose(answer, float_graph(image), atol=5e-3)


def test_half_precision_keeps_the_tokens(weights_folder, reference, picture):
    image, model = resized(picture, (56, 98)), pretrained(weights_folder / "model.safetensors").half()
    with torch.inference_mode():
        output = model(torch.from_numpy(normalised(image)).half().permute(2, 0, 1)[None])
    assert cosines(output.last_hidden_state[0].numpy(), reference(image)[0]).min() > 0.999


def test_both_paths_find_the_same_boxes(tmp_path, monkeypatch):
    images, truth = zip(*islice(scene("balloon/desert.mp4"), 5), strict=True)
    write_video(tmp_path / "balloon.mp4", images, 25)
    options = {"config": {"keyframes": {"patches": 240}}, "workers": 2}
    on_onnx = cotube.localize(tmp_path / "balloon.mp4", device="cpu", **options)
    monkeypatch.setattr("cotube.pipeline.torch_device", lambda name: "cpu")
    on_torch = cotube.localize(tmp_path / "balloon.mp4", **options)
    assert on_torch.versions["features"] != on_onnx.versions["features"]
    assert iou(on_torch.tubes[0].boxes, on_onnx.tubes[0].boxes).mean() > 0.85
    assert iou(on_torch.tubes[0].boxes, np.concatenate(truth)).min() > 0.5


def test_python_ends_cleanly_while_threads_are_in_torch():
    script = """if True:
        import threading, numpy, torch
        from cotube.networks.torch_network import BatchedNetwork
        busy, matrix = threading.Event(), torch.ones(300, 300)
        def forward(pixels):
            busy.set()
            for _ in range(20):
                matrix @ matrix
            return numpy.zeros((len(pixels), 3))
        network = BatchedNetwork(forward)
        def feed():
            while True:
                network(numpy.zeros((14, 14, 3), numpy.uint8))
        for _ in range(3):
            threading.Thread(target=feed, daemon=True).start()
        busy.wait()
    """
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
