"""The ONNX graph and the torch path, against transformers and each other. All on the CPU."""

import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from cluster_fixture import wait_until
from numpy.testing import assert_allclose
from safetensors.numpy import load_file

import cotube
from cotube.arrays import resized, unit
from cotube.boxes import iou
from cotube.demo import scene
from cotube.networks import owner
from cotube.networks.backbone import Backbone, Network
from cotube.networks.backbone_graph import build_graph
from cotube.networks.graph import open_session
from cotube.networks.weights import MODELS, checked_weights
from cotube.runtime.pool import open_pool
from cotube.video import write_video

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = MODELS["dinov2-small"]


def cosines(first, second):
    return (unit(first) * unit(second)).sum(axis=-1)


@pytest.fixture(scope="module")
def reference():
    """Tokens and the class token's last attention, from the model as its publisher configures it."""
    checked_weights(SMALL, None)  # This also bounds the hub's timeout.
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
    return Network(open_session(graph, 1), weights["embeddings.position_embeddings"])


@pytest.mark.parametrize("grid", [(12, 21), (7, 4), (2, 45)])
def test_the_float_graph_matches_transformers_on_every_patch(float_graph, reference, picture, grid):
    image = resized(picture, np.multiply(grid, 14))
    tokens, expected = float_graph(image)[0], reference(image)[0]
    assert cosines(tokens, expected).min() > 0.99999
    assert_allclose(tokens, expected, atol=5e-3)


def test_fewer_layers_give_what_the_whole_network_has_there(picture):
    whole, shallow = (Backbone(SMALL).layers(picture, depth=depth) for depth in (12, 8))
    assert_allclose(shallow[..., [0, 3], :], whole[..., [0, 2], :], atol=1e-4)  # Layers 2 and 8.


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


def test_pictures_of_any_shape_share_a_padded_batch_and_get_what_the_graph_gives(
    weights_folder, float_graph, picture, monkeypatch
):
    """The first pass lasts until the other workers' pictures are all in line."""
    random, shapes = np.random.default_rng(0), []
    grids = [(4, 5), (3, 7), (9, 9), (12, 2)]
    jobs = [(picture[: 14 * h, : 14 * w], random.random((h, w)) < 0.9) for h, w in grids]
    backbone, load = Backbone(SMALL, weights_folder, "cpu"), owner._loaded

    def watched(session):
        def run(inputs, padding):
            if session.sequential:
                shapes.append(inputs["patches"].shape[::2])
                wait_until(lambda: len(shapes) > 1 or len(owner._batcher._waiting) == len(jobs))
            return load(session)(inputs, padding)

        return run

    monkeypatch.setattr(owner, "_loaded", watched)
    with open_pool(len(jobs), None, shared=[]) as pool:
        answers = pool.map(lambda job: (backbone.layers(*job), "torch" in sys.modules), jobs)
    assert len(shapes) <= 2
    assert {length for _, length in shapes} <= {64, 128}
    for job, (layers, has_torch) in zip(jobs, answers, strict=True):
        tokens, _, _, *inner = float_graph(*job)
        assert_allclose(layers, np.stack([*inner, tokens], axis=1)[5:], atol=5e-3)
        assert not has_torch


def test_half_precision_keeps_the_tokens(weights_folder, reference, picture, half_precision):
    image = resized(picture, (56, 98))
    tokens, _ = Backbone(SMALL, weights_folder, "cpu")(image)
    assert cosines(tokens.reshape(28, -1), reference(image)[0][5:]).min() > 0.999


def test_attention_never_uses_cudnn(weights_folder, picture, monkeypatch):
    enabled, attend = set(), torch.nn.functional.scaled_dot_product_attention

    def watched(*arguments, **options):
        enabled.add(torch.backends.cuda.cudnn_sdp_enabled())
        return attend(*arguments, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    Backbone(SMALL, weights_folder, "cpu")(picture[:28, :28])
    assert enabled == {False}


def test_both_paths_find_the_same_boxes(tmp_path, monkeypatch):
    images, truth = zip(*islice(scene("balloon/desert.mp4"), 5), strict=True)
    write_video(tmp_path / "balloon.mp4", images, 25)
    options = {"config": {"keyframes": {"patches": 240}}, "workers": 2}
    on_onnx = cotube.localize(tmp_path / "balloon.mp4", device="cpu", **options)
    monkeypatch.setattr("cotube.networks.device._likely_gpu", lambda: "cpu")
    owner._loaded.cache_clear()
    on_torch = cotube.localize(tmp_path / "balloon.mp4", **options)
    assert owner._loaded.cache_info().currsize > 1
    assert iou(on_torch.tubes[0].boxes, on_onnx.tubes[0].boxes).mean() > 0.85
    assert iou(on_torch.tubes[0].boxes, np.concatenate(truth)).min() > 0.5


def test_python_ends_cleanly_while_threads_are_in_torch():
    script = """if True:
        import threading, torch
        from cotube.networks.batching import Batcher, Request
        busy, matrix = threading.Event(), torch.ones(300, 300)
        def forward(batch):
            busy.set()
            for _ in range(20):
                matrix @ matrix
            return [0] * len(batch)
        network = Batcher(forward, 9)
        def feed():
            while True:
                network([Request(0, 1, None)])
        for _ in range(3):
            threading.Thread(target=feed, daemon=True).start()
        busy.wait()
    """
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
