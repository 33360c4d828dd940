"""Importing this registers the array functions as `torch.ops.onchip.*`, for `torch.compile`.

They have the arguments of the functions, but for `out` and `stream`. `histogram` takes a number of
bins, and `histogram_edges` takes edges and gives only the histogram.
"""

from collections.abc import Callable
from typing import Any

import torch

from . import _counts, _search, _take, _types
from ._frameworks import Array, gradient_error

_operators = torch.library.Library("onchip", "DEF")


def _without_gradients(name: str) -> Callable[..., Any]:
    """Under `torch.compile` the kernels see detached tensors, so their own check would pass, and
    the backward pass would leave the operator out."""
    operator = getattr(torch.ops.onchip, name).default
    names = [argument.name for argument in operator._schema.arguments]

    def dispatch(keys: Any, *arguments: object, **keywords: object) -> Any:
        for label, argument in zip(names, arguments, strict=False):
            if getattr(argument, "requires_grad", False):
                raise gradient_error(label)
        with torch._C._AutoDispatchBelowAutograd():
            below = keys & torch._C._after_autograd_keyset
            return operator.redispatch(below, *arguments, **keywords)

    return dispatch


def _define(schema: str, real: Callable[..., Any], fake: Callable[..., Any]) -> None:
    name = schema.partition("(")[0]
    _operators.define(schema, tags=[torch.Tag.pt2_compliant_tag])
    _operators.impl(name, real, "CompositeExplicitAutograd")  # so a host tensor gets its message
    _operators.impl(name, _without_gradients(name), "Autograd", with_keyset=True)
    torch.library.register_fake(f"onchip::{name}", fake, lib=_operators)


def _take_real(a: Array, indices: Array, axis: int | None = None, mode: Any = "raise") -> Array:
    return _take.take(a, indices, axis, None, mode).contiguous()


def _take_fake(a: Array, indices: Array, axis: int | None = None, mode: str = "raise") -> Array:
    if axis is None or a.dim() == 0:
        return a.new_empty(indices.shape)
    axis %= a.dim()
    return a.new_empty((*a.shape[:axis], *indices.shape, *a.shape[axis + 1 :]))


def _searchsorted_fake(
    a: Array, v: Array, side: str = "left", sorter: Array = None, *, dtype: object = None
) -> Array:
    return v.new_empty(v.shape, dtype=dtype or torch.int64)


def _interp_fake(x: Array, xp: Array, fp: Array, *others: object, dtype: object = None) -> Array:
    return x.new_empty(x.shape, dtype=dtype or torch.promote_types(fp.dtype, torch.float64))


def _bincount_fake(
    x: Array, weights: Array = None, minlength: int = 0, *, length: int | None = None
) -> Array:
    if length is None:
        length = torch.library.get_ctx().new_dynamic_size()
    return x.new_empty(length, dtype=torch.int64 if weights is None else torch.float64)


def _histogram_of(a: Array, bins: int, density: bool, weights: Array) -> Array:
    dtype = torch.float64 if density else torch.int64 if weights is None else weights.dtype
    return a.new_empty(bins, dtype=dtype)


def _histogram_fake(
    a: Array, bins: int = 10, range: object = None, density: bool = False, weights: Array = None
) -> tuple[Array, Array]:
    name = _types.numpy_type(str(a.dtype).removeprefix("torch."))
    edge_type = getattr(torch, name) if a.is_floating_point() else torch.float64
    return _histogram_of(a, bins, density, weights), a.new_empty(bins + 1, dtype=edge_type)


def _edges_real(a: Array, bins: Array, density: bool = False, weights: Array = None) -> Array:
    return _counts.histogram(a, bins, None, density, weights)[0]


def _edges_fake(a: Array, bins: Array, density: bool = False, weights: Array = None) -> Array:
    return _histogram_of(a, bins.shape[0] - 1, density, weights)


_define(
    "take(Tensor a, Tensor indices, int? axis=None, str mode='raise') -> Tensor",
    _take_real,
    _take_fake,
)
_define(
    "searchsorted(Tensor a, Tensor v, str side='left', Tensor? sorter=None, *, "
    "ScalarType? dtype=None) -> Tensor",
    _search.searchsorted,
    _searchsorted_fake,
)
_define(
    "interp(Tensor x, Tensor xp, Tensor fp, float? left=None, float? right=None, "
    "float? period=None, *, ScalarType? dtype=None) -> Tensor",
    _search.interp,
    _interp_fake,
)
_define(
    "bincount(Tensor x, Tensor? weights=None, SymInt minlength=0, *, "
    "SymInt? length=None) -> Tensor",
    _counts.bincount,
    _bincount_fake,
)
_define(
    "histogram(Tensor a, SymInt bins=10, float[]? range=None, bool density=False, "
    "Tensor? weights=None) -> (Tensor, Tensor)",
    _counts.histogram,
    _histogram_fake,
)
_define(
    "histogram_edges(Tensor a, Tensor bins, bool density=False, Tensor? weights=None) -> Tensor",
    _edges_real,
    _edges_fake,
)
