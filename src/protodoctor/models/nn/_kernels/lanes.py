"""SIMD vectors for numba, in which each lane is one stay of a batch.

In a kernel, a matrix is either a 3-D array (row, column, lane), whose entries differ between
stays, or a 2-D array of weights, whose entries all stays share.
"""

import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, models, overload, register_model

from protodoctor.models.nn.dropout import STAYS_AT_ONCE

LANES = STAYS_AT_ONCE
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]

# Only functions that allocate need reference counts, which would slow the inner loops.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
inlined: Callable[..., Any] = numba.njit(forceinline=True, **OPTIONS)
allocating: Callable[..., Any] = numba.njit(forceinline=True, error_model="numpy")


def kernel(signature: str) -> Callable[[Any], Any]:
    """Compile a function for one signature, and keep the result in numba's cache."""

    def compile_(function: Any) -> Any:
        # The cache notices edits to the function's own file only.
        function.__qualname__ += f"_{LANES}_{_DIGEST}"
        return numba.njit(signature, cache=True, nogil=True, error_model="numpy")(function)

    return compile_


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Return a vector as it is, and a number in every lane."""
    if kind == _vector:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS([0] * LANES))


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            return emit(builder, *(_spread(context, builder, *pair) for pair in pairs))

        return _vector(left, right), generate

    return apply


def _define(operators: tuple[Any, ...], instruction: str) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    def choose(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply(a, b)) if _vector in (a, b) else None

    for symbol in operators:
        overload(symbol)(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv,), "fdiv")
# Both keep a NaN in their first argument, so that a diverged run is noticed.
at_least = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))
at_most = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    return _vector(number), lambda context, builder, _, v: _spread(context, builder, v[0], number)


class _Matrix:
    """Emits the loads and stores of one matrix argument."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.context, self.builder, self.kind = context, builder, kind
        self.array = context.make_array(kind)(context, builder, value)

    def _address(self, row: Any, column: Any) -> Any:
        index = [row, column, row.type(0)][: self.kind.ndim]
        pointer = cgutils.get_item_pointer(self.context, self.builder, self.kind, self.array, index)
        return self.builder.bitcast(pointer, _FLOATS.as_pointer()) if len(index) == 3 else pointer

    def load(self, row: Any, column: Any) -> Any:
        value = self.builder.load(self._address(row, column), align=4)
        kind = _vector if self.kind.ndim == 3 else types.float32
        return _spread(self.context, self.builder, value, kind)

    def store(self, row: Any, column: Any, value: Any, add: bool) -> None:
        builder, pointer = self.builder, self._address(row, column)
        if self.kind.ndim == 2:
            shape = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
            name = f"llvm.vector.reduce.fadd.v{LANES}f32"
            total = cgutils.get_or_insert_function(builder.module, shape, name)
            value = builder.call(total, [ir.FloatType()(-0.0), value], fastmath=["reassoc"])
        if add:
            value = builder.fadd(builder.load(pointer, align=4), value)
        builder.store(value, pointer, align=4)


@intrinsic
def get(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return an entry: each stay's own, or a weight in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _Matrix(context, builder, matrix, values[0]).load(*values[1:])

    return _vector(matrix, types.intp, types.intp), generate


def _writer(add: bool) -> Any:
    @intrinsic
    def write(typing: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            _Matrix(context, builder, matrix, values[0]).store(values[1], values[2], values[3], add)
            return context.get_dummy_value()

        return types.void(matrix, types.intp, types.intp, value), generate

    return write


# Set an entry, or add to it. A weight's entry takes the sum over the lanes.
put, add_to = _writer(add=False), _writer(add=True)


def _forbid_unrolling(body: Any) -> None:
    """Mark the loop of this block. Unrolled, its addresses no longer fit in the registers."""
    option = body.module.add_metadata(["llvm.loop.unroll.disable"])
    loop = body.module.add_metadata([f"loop {len(body.module.metadata)}"])
    loop.operands = (loop, option)  # LLVM wants a loop's node to name itself first
    body.terminator.set_metadata("llvm.loop", loop)


def tile(rows: int, columns: int) -> Any:
    """Return a function that sets, or adds to, c[i:, j:] a tile of a @ b, summed in registers."""

    @intrinsic
    def multiply(typing: Any, c: Any, a: Any, b: Any, i: Any, j: Any, add: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            out, left, right = (
                _Matrix(context, builder, *m) for m in zip((c, a, b), values[:3], strict=True)
            )
            down = [builder.add(values[3], values[3].type(n)) for n in range(rows)]
            across = [builder.add(values[4], values[4].type(n)) for n in range(columns)]
            zero = _FLOATS([0.0] * LANES)
            sums = [[cgutils.alloca_once_value(builder, zero) for _ in down] for _ in across]
            with cgutils.for_range(builder, builder.extract_value(left.array.shape, 1)) as loop:
                body = builder.block
                factors = [left.load(row, loop.index) for row in down]
                for column, own in zip(across, sums, strict=True):
                    entry = right.load(loop.index, column)
                    for factor, total in zip(factors, own, strict=True):
                        term = builder.fmul(factor, entry, flags=["contract"])
                        grown = builder.fadd(builder.load(total), term, flags=["contract"])
                        builder.store(grown, total)
            _forbid_unrolling(body)
            with builder.if_else(values[5]) as branches:
                for adding, branch in zip((True, False), branches, strict=True):
                    with branch:
                        for n, row in enumerate(down):
                            for column, own in zip(across, sums, strict=True):
                                out.store(row, column, builder.load(own[n]), adding)
            return context.get_dummy_value()

        return types.void(c, a, b, types.intp, types.intp, types.boolean), generate

    return multiply


@intrinsic
def flip(typing: Any, matrix: Any) -> Any:
    """Return a view with rows and columns exchanged."""
    flipped = matrix.copy(layout="A")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(matrix)(context, builder, values[0])
        for field in ("shape", "strides"):
            rows, columns, *rest = cgutils.unpack_tuple(builder, getattr(array, field))
            setattr(array, field, cgutils.pack_array(builder, [columns, rows, *rest]))
        if matrix.layout == "C" and matrix.ndim == 2:  # a constant saves address arithmetic
            array.strides = builder.insert_value(array.strides, cgutils.intp_t(4), 0)
        return impl_ret_borrowed(context, builder, flipped, array._getvalue())

    return flipped(matrix), generate


@intrinsic
def times_two_to(typing: Any, value: Any, shifted: Any) -> Any:
    """Return value * 2**n, where the lowest bits of `shifted` are the small whole number n."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, whole = (builder.bitcast(vector, _INTEGERS) for vector in values)
        exponent = builder.shl(whole, _INTEGERS([23] * LANES))  # past a float's fraction bits
        return builder.bitcast(builder.add(bits, exponent), _FLOATS)

    return _vector(value, shifted), generate
