"""PyTorch's tensors. A copy has no history, but keeps `requires_grad` and a leaf's gradient."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ..numeric import Numeric
from ..table import Array, Convert, Remarks, Writer, identical, is_from, is_tensor, literal, show
from ..tolerance import Tolerance


class Tensors(Numeric):
    tag = "tensor"
    noun = "complex numbers"

    def claims(self, cls: type) -> bool:
        return is_from(cls, "torch", "Tensor")

    def copy(self, value: Any, other: Convert) -> Any:
        return _tensor(_array(value).copy(), _gradient(value), *_flags(value))

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return [writer.pack(_array(value)), writer.pack(_gradient(value)), *_flags(value)]

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        array, gradient, *flags = content
        if type(array) is not np.ndarray or not isinstance(gradient, np.ndarray | None):
            raise ValueError("not a tensor")
        # A student's choice of library must not make the judge of a NumPy course load it.
        return _tensor(array, gradient, *flags) if "torch" in sys.modules else array

    def numbers(self, value: Any) -> Array | None:
        return None if value.is_complex() else _array(value).astype(float)

    def is_whole(self, value: Any) -> bool:
        return _array(value).dtype.kind in "iu"

    def suited(self, tolerance: Tolerance, expected: Any) -> Tolerance:
        if is_float32(expected):
            return tolerance.for_float32()
        return super().suited(tolerance, expected)

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        numbers = np.array(super().conform(got, expected, remarks), dtype=float)
        cast = numbers.astype(_array(expected).dtype)
        # A fraction must not pass for a label by being cut short.
        is_faithful = expected.is_floating_point() or (cast == numbers).all()
        return _tensor(cast if is_faithful else numbers, None, False, False)

    def identical(self, first: Any, second: Any) -> bool:
        return first.requires_grad == second.requires_grad and identical(
            (_array(first), _gradient(first)), (_array(second), _gradient(second))
        )

    def show(self, value: Any) -> str:
        return f"tensor({show(_array(value))})"

    def literal(self, value: Any, imports: set[str]) -> str:
        imports.add("import torch")
        tracked = ", requires_grad=True" if value.requires_grad else ""
        return f"torch.tensor({literal(_array(value), imports)}{tracked})"


def is_float32(value: Any) -> bool:
    """Whether it is a tensor of fractions with no more precision than float32 has."""
    return is_tensor(value) and value.is_floating_point() and value.element_size() <= 4


def _array(tensor: Any) -> Array:
    tensor = tensor.detach().to_dense()
    return (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy(force=True)


def _gradient(tensor: Any) -> Array | None:
    return _array(tensor.grad).copy() if tensor.is_leaf and tensor.grad is not None else None


def _flags(tensor: Any) -> tuple[bool, bool]:
    return tensor.requires_grad, is_from(type(tensor), "torch", "Parameter")


def _tensor(array: Array, gradient: Array | None, requires_grad: bool, is_parameter: bool) -> Any:
    torch = sys.modules["torch"]
    tensor = torch.from_numpy(array).requires_grad_(requires_grad)
    if is_parameter is True:
        tensor = torch.nn.Parameter(tensor, requires_grad)
    if gradient is not None:
        tensor.grad = torch.from_numpy(gradient)
    return tensor
