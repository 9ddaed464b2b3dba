"""The segmenter's graphs against transformers' implementation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file

from cotube.arrays import resized
from cotube.boxes import iou, mask_box
from cotube.demo import scene
from cotube.networks.backbone import normalised
from cotube.networks.graph import open_session
from cotube.networks.segmenter import PHOTO_SIDE, PROMPT_WEIGHTS, SIDES, Segmenter, SegmenterNetwork
from cotube.networks.segmenter_graph import build_decoder, build_encoder, windowed
from cotube.networks.weights import SEGMENTER, checked_weights


@pytest.fixture(scope="module")
def weights():
    return load_file(checked_weights(SEGMENTER, None))


def balloon(side):
    """A square picture, and the balloon's box in fractions of it."""
    image, (box,) = next(scene("balloon/meadow.mp4"))
    return resized(image, (side, side)), np.float32(box / np.tile(image.shape[1::-1], 2))


def reference(weights, image, **prompt):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    side = len(image)
    config = transformers.Sam2Config()
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // step] * 2 for step in (4, 8, 16)]
    config.vision_config.backbone_config.window_positional_embedding_background_size = [side // 4] * 2
    config.vision_config.backbone_config.window_size_per_stage = [
        8,
        4,
        min(14, side // 16),
        min(7, side // 32),
    ]
    model = transformers.Sam2Model(config).eval()
    loaded = model.load_state_dict({name: torch.from_numpy(x) for name, x in weights.items()}, strict=False)
    assert not loaded.missing_keys
    pixels = torch.from_numpy(normalised(image)).permute(2, 0, 1)[None]
    # It takes the index of a pixel, whose centre lies half a pixel further.
    prompt = {name: torch.from_numpy(x * side - 0.5) for name, x in prompt.items()}
    with torch.inference_mode():
        answer = model(pixels, multimask_output=True, **prompt)
    return answer.pred_masks[0, 0].numpy(), answer.iou_scores[0, 0].numpy()


@pytest.mark.parametrize(("side", "kind"), [(SIDES[0], "box"), (SIDES[1], "point"), (SIDES[2], "box")])
def test_the_float_graphs_give_transformers_masks(weights, side, kind):
    weights, (image, box) = windowed(weights, side), balloon(side)
    prompt = box if kind == "box" else (box[:2] + box[2:]) / 2
    given = (
        {"input_boxes": prompt[None, None]} if kind == "box" else {"input_points": prompt[None, None, None]}
    )
    logits, quality = reference(weights, image, **given)
    graphs = (
        open_session(build(weights, side, quantise=False), 1) for build in (build_encoder, build_decoder)
    )
    network = SegmenterNetwork(*graphs, {name: weights[key] for name, key in PROMPT_WEIGHTS.items()})
    (ours,) = network.decode(network.encode(image), [prompt])
    assert_allclose(ours.logits[1:], logits, atol=0.01)
    assert_allclose(ours.quality[1:], quality, atol=0.001)


@pytest.mark.parametrize("side", SIDES)
def test_the_int8_graphs_tighten_a_loose_box(side):
    image, box = balloon(side)
    loose = box + 0.1 * np.tile(box[2:] - box[:2], 2) * [-1, -1, 1, 1]
    assert iou(mask_box(Segmenter(side=side)(image)(loose).logits[0] > 0), box) > 0.8


@pytest.fixture(scope="module")
def expected(weights):
    image, box = balloon(PHOTO_SIDE)
    return reference(windowed(weights, PHOTO_SIDE), image, input_boxes=box[None, None])


def test_the_torch_path_gives_transformers_masks_for_a_batch_of_prompts(expected):
    (image, box), (logits, quality) = balloon(PHOTO_SIDE), expected
    *_, ours = Segmenter(device="cpu")(image).each([box / 2, box[:2], box])
    assert_allclose(ours.logits[1:], logits, atol=0.01)
    assert_allclose(ours.quality[1:], quality, atol=0.001)


def test_half_precision_keeps_the_masks(expected, half_precision):
    (image, box), (logits, quality) = balloon(PHOTO_SIDE), expected
    ours = Segmenter(device="cpu")(image)(box)
    assert ((ours.logits[1:] > 0) == (logits > 0)).mean() > 0.999
    assert_allclose(ours.quality[1:], quality, atol=0.02)
