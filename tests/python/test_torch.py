"""What is particular to PyTorch: its kinds of tensor, and the operators."""

import numpy as np
import pytest
from frameworks import Torch

import onchip
from onchip._frameworks import FRAMEWORKS


@pytest.fixture(scope="module")
def torch():
    module = Torch().module
    import onchip.torch  # noqa: F401

    return module


def test_a_tensor_that_no_kernel_can_take_is_named(torch):
    table, indices = torch.ones(3, device="cuda"), torch.zeros(3, dtype=torch.int64, device="cuda")
    with pytest.raises(ValueError, match="a needs gradients"):
        onchip.take(torch.nn.Parameter(table), indices)
    with pytest.raises(ValueError, match="a needs gradients"):
        torch.ops.onchip.take(torch.nn.Parameter(table), indices)
    with pytest.raises(ValueError, match="u needs gradients"):
        onchip.Stencil("u(0,0)").run(torch.ones(4, 4, device="cuda", requires_grad=True))
    with pytest.raises(TypeError, match="a is on cpu"):
        onchip.take(table.cpu(), indices)
    with pytest.raises(TypeError, match="indices is on cpu"):
        onchip.take(table, indices.cpu())
    with pytest.raises(TypeError, match="a has the layout"):
        onchip.take(table.to_sparse(), indices)


def test_a_compiled_function_raises_for_gradients_too(torch):
    def loss(weights, indices):
        return torch.ops.onchip.take(weights * 2, indices, mode="clip").sum() + weights.sum()

    weights = torch.ones(3, device="cuda", requires_grad=True)
    with pytest.raises(Exception, match="a needs gradients"):
        torch.compile(loss, fullgraph=True)(weights, torch.arange(3, device="cuda"))


def test_lazy_conjugates_and_negatives_give_their_values(torch):
    table = torch.tensor([1 + 2j], device="cuda").conj()
    assert onchip.take(table, [0]).tolist() == [1 - 2j]
    assert onchip.take(table.imag, [0]).tolist() == [-2]


@pytest.mark.parametrize("has_private_allocator", [True, False])
def test_the_short_path_of_take_skips_no_check(torch, monkeypatch, has_private_allocator):
    if not has_private_allocator:
        monkeypatch.setattr(FRAMEWORKS[torch.Tensor], "_empty_strided", None)
    table, indices = torch.arange(6.0, device="cuda"), torch.tensor([5, 0, 2, 1], device="cuda")
    for a in (table, table.repeat(2)[::2], (table * 1j).conj(), torch._neg_view(table)):
        for picks in (indices, indices[0], indices[::2], indices.view(2, 2), indices._neg_view()):
            assert torch.equal(onchip.take(a, picks, mode="wrap"), a.clone()[picks.clone()])
    for kind, message, a, picks in (
        (ValueError, "a needs gradients", table.clone().requires_grad_(), indices),
        (TypeError, "a is on cpu", table.cpu(), indices),
        (TypeError, "indices is on cpu", table, indices.cpu()),
        (TypeError, "a has the layout", table.to_sparse(), indices),
        (TypeError, "indices has the layout", table, indices.to_sparse()),
        (TypeError, "indices is float32", table, table),
    ):
        with pytest.raises(kind, match=message):
            onchip.take(a, picks, mode="wrap")


def test_bfloat16_counts_as_float32(torch):
    x = torch.linspace(0, 9, 50, device="cuda").bfloat16()
    host = x.float().cpu().numpy()
    assert torch.equal(onchip.take(x, [-1, 0]), x[[-1, 0]])
    assert onchip.searchsorted(x, x).tolist() == np.searchsorted(host, host).tolist()
    assert onchip.histogram(x, weights=x * 0 + 1)[0].tolist() == np.histogram(host)[0].tolist()


def test_autograd_notices_that_a_saved_tensor_was_written(torch):
    weight = torch.ones(4, 4, device="cuda", requires_grad=True)
    for write in (
        lambda saved: onchip.take(saved, saved.int(), out=saved),
        lambda saved: onchip.Stencil("u(1,0)").run(saved),
    ):
        saved = torch.ones(4, 4, device="cuda")
        loss = (weight * saved).sum()
        write(saved)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def test_the_operators_declare_their_results(torch):
    x = torch.rand(6, 5, device="cuda").T
    edges = torch.linspace(0, 1, 9, device="cuda")
    indices = torch.randint(5, (30,), device="cuda")
    ops = torch.ops.onchip
    for operator, arguments, keywords in [
        (ops.take, (x, indices), {}),
        (ops.take, (x, indices, -1, "wrap"), {}),
        (ops.searchsorted, (edges, x), {}),
        (ops.searchsorted, (edges, x, "right"), {"dtype": torch.int32}),
        (ops.interp, (x, edges, edges, 0.5), {"dtype": torch.float32}),
        (ops.bincount, (indices,), {}),
        (ops.bincount, (indices, x.flatten()), {"length": 7}),
        (ops.histogram, (x, 4, [0, 1]), {}),
        (ops.histogram, (indices, 4, None, True), {}),
        (ops.histogram_edges, (x, edges, False, x), {}),
    ]:
        report = torch.library.opcheck(operator.default, arguments, keywords)
        assert set(report.values()) == {"SUCCESS"}


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_a_whole_graph_compiles(torch, mode):
    def pipeline(x, edges):
        ops = torch.ops.onchip
        bins = ops.searchsorted(edges, x.sin(), dtype=torch.int32)
        counts = ops.bincount(bins, length=10)
        heights = ops.interp(x, edges, edges * 2) + ops.take(counts, bins, mode="clip")
        return counts, ops.histogram(x, 5, [0, 1])[0], heights

    edges = torch.linspace(0, 1, 9, device="cuda")
    compiled = torch.compile(pipeline, fullgraph=True, mode=mode)
    for _ in range(4):
        x = torch.rand(1000, device="cuda")
        torch.testing.assert_close(compiled(x, edges), pipeline(x, edges))


def test_the_functions_run_between_the_graphs_of_a_compiled_function(torch):
    def doubled(table, indices):
        return onchip.take(table * 2, indices + 1, mode="wrap") + 1

    table, indices = torch.rand(9, device="cuda"), torch.arange(20, device="cuda")
    assert torch.equal(torch.compile(doubled)(table, indices), doubled(table, indices))
