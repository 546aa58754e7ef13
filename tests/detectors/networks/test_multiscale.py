import numpy as np
import pytest
import torch

from offbeat.detectors.networks import MSCAD
from offbeat.detectors.networks.multiscale import BRIDGES
from offbeat.detectors.networks.presets import PRESETS
from offbeat.detectors.networks.training import seeded
from tests.detectors.networks.plain import Plain

CPU = torch.device("cpu")
COUNTS = [63, 15, 3]
WINDOWS = torch.randn(3, 128, generator=torch.Generator().manual_seed(0))


def network(**changes):
    with seeded(0, CPU):
        return PRESETS["paper"].changed({"width": 16} | changes).network().eval()


def test_the_paper_preset_has_the_published_size():
    with seeded(0, CPU):
        assert (
            sum(weights.numel() for weights in MSCAD("paper").settings().network().parameters()) == 6_384_212
        )


def test_it_agrees_with_stock_layers():
    ours = network()
    errors = torch.stack([own.mean(1) for own in ours(WINDOWS).split(COUNTS, 1)], 1)
    np.testing.assert_allclose(errors.detach(), Plain(16).like(ours).window_errors(WINDOWS), rtol=1e-5)


def test_a_branchs_layers_start_alike_and_share_no_weights():
    first, second = network().branches[0].layers
    for one, other in zip(first.parameters(), second.parameters(), strict=True):
        assert torch.equal(one, other) and one.data_ptr() != other.data_ptr()


def test_dropout_spares_the_output_of_the_bridges_attention():
    made, tokens, kept = network(dropout=0.5).train(), WINDOWS.view(1, 24, 16), []
    for block, counts in (made.bridge[0], [8, 8, 8]), (made.branches[0].layers[0], [24]):
        block.first_norm.register_forward_pre_hook(lambda _, sums: kept.append((sums[0] != tokens).all()))
        with seeded(0, CPU):
            block.context.dropout = 0
            block(tokens, counts, False)
    assert kept == [True, False]


@pytest.mark.parametrize(
    ("preset", "given", "wanted"),
    [
        ("paper", {"patch_sizes": [16, 64]}, (8, 8, "cross-attention")),
        ("paper", {"patch_sizes": [1]}, (1, 1, "none")),
        ("paper", {"patch_sizes": [16], "stride": 3, "bridge": "identity"}, (3, 8, "identity")),
        ("small", {"patch_sizes": [4]}, (8, 1, "cross-attention")),
    ],
)
def test_the_papers_strides_and_bridge_follow_from_the_patch_sizes(preset, given, wanted):
    settings = MSCAD(preset, **given).settings()
    assert (settings.stride, settings.training_stride, settings.bridge) == wanted


@pytest.mark.parametrize("bridge", BRIDGES)
@pytest.mark.parametrize("order", [(2, 0, 1), (1, 0, 2)])
def test_the_order_of_scales_does_not_matter(bridge, order):
    usual = network(bridge=bridge)
    shuffled = network(bridge=bridge, patch_sizes=[(4, 16, 64)[index] for index in order])
    shuffled.bridge.load_state_dict(usual.bridge.state_dict())
    for branch, index in zip(shuffled.branches, order, strict=True):
        branch.load_state_dict(usual.branches[index].state_dict())
    errors = usual(WINDOWS).split(COUNTS, 1)
    torch.testing.assert_close(shuffled(WINDOWS), torch.cat([errors[index] for index in order], 1))


@pytest.mark.parametrize(
    ("bridge", "reaches"),
    [
        ("cross-attention", np.ones((3, 3))),
        ("mean-pool", np.ones((3, 3))),
        ("max-pool", np.ones((3, 3))),
        ("none", np.eye(3)),
        ("identity", np.eye(3)),
        ("coarse-to-fine", np.triu(np.ones((3, 3)))),
        ("fine-to-coarse", np.tril(np.ones((3, 3)))),
    ],
)
def test_each_scale_depends_on_just_the_branches_that_its_bridge_allows(bridge, reaches):
    made = network(bridge=bridge)
    positions = [branch.positions for branch in made.branches]
    found = [
        [bool(gradient.any()) for gradient in torch.autograd.grad(own.sum(), positions, retain_graph=True)]
        for own in made(WINDOWS).split(COUNTS, 1)
    ]
    np.testing.assert_array_equal(found, reaches)


def test_no_two_bridges_are_the_same():
    assert len({network(bridge=bridge)(WINDOWS).sum().item() for bridge in BRIDGES}) == len(BRIDGES)


def test_focus_moves_a_patchs_error_to_its_own_rows():
    weights = network(window=9, patch_sizes=[4]).row_weights(0.5)
    # Patches hold rows 0-3, 2-5 and 4-7, and the row left over goes with the last.
    local = np.array([6, 6, 3, 3, 6, 6, 12, 12, 12])
    np.testing.assert_allclose(torch.tensor([6.0, 0, 12]) @ weights[:, :, 0], (local + 6) / 2)
