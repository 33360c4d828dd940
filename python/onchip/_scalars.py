"""Checks the arguments that are not arrays."""

import math
import operator
from typing import Any

import numpy as np

_REAL_NUMBERS = (float, int, np.floating, np.integer)


def whole_number(value: Any, name: str, least: float = -math.inf, most: float = math.inf) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but must be from {least} to {most}")
    return number


def real_number(value: Any, name: str) -> float:
    """An array on a GPU is refused, since reading it would wait."""
    if not isinstance(value, _REAL_NUMBERS):
        raise TypeError(f"{name} is {type(value).__name__}, but must be a real number")
    return float(value)


def dtype_name(dtype: Any, name: str) -> str:
    """Takes a dtype of NumPy, CuPy or PyTorch, or its name."""
    try:
        return np.dtype(str(dtype)[6:] if str(dtype).startswith("torch.") else dtype).name
    except (TypeError, ValueError):
        raise TypeError(f"{name} is {dtype!r}, which is no dtype of NumPy's") from None
