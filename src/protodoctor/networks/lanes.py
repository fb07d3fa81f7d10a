"""SIMD vectors for numba, in which each lane is one stay of a batch.

The recurrent layers are too narrow to fill a vector unit, but a batch fills it exactly, and no
lane ever reads another. In a kernel, a matrix is either a 3-D array (row, column, lane), whose
entries differ between stays, or a 2-D array of weights, whose entries all stays share.
"""

import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from protodoctor.networks.layout import LANES

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_OWN_DIGEST = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]

# Kernels allocate nothing, so they need no reference counts.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
inlined: Callable[..., Any] = numba.njit(forceinline=True, **_OPTIONS)


def kernel(signature: str) -> Callable[[Any], Any]:
    """Compile a function for one signature, and keep the result in numba's cache."""

    def compile_(function: Any) -> Any:
        # The cache notices edits to the function's own file only.
        function.__qualname__ += f"_{LANES}_{_OWN_DIGEST}"
        return numba.njit(signature, cache=True, nogil=True, **_OPTIONS)(function)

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


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    index = [context.cast(builder, values[n], signature.args[n], types.intp) for n in (1, 2)]
    index += [context.get_constant(types.intp, 0)] * (kind.ndim - 2)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, _FLOATS.as_pointer()) if kind.ndim == 3 else pointer


@intrinsic
def get(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return an entry: each stay's own, or a weight in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = builder.load(_address(context, builder, signature, values), align=4)
        return value if matrix.ndim == 3 else _spread(context, builder, value, types.float32)

    return _vector(matrix, row, column), generate


@intrinsic
def put(typing: Any, matrix: Any, row: Any, column: Any, value: Any, add: Any) -> Any:
    """Set an entry, or `add` to it. A weight's entry takes the sum over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, new = _address(context, builder, signature, values), values[3]
        if matrix.ndim == 2:
            shape = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
            name = f"llvm.vector.reduce.fadd.v{LANES}f32"
            total = cgutils.get_or_insert_function(builder.module, shape, name)
            new = builder.call(total, [ir.FloatType()(-0.0), new], fastmath=["reassoc"])
        with builder.if_else(values[4]) as (adding, setting):
            with adding:
                builder.store(builder.fadd(builder.load(pointer, align=4), new), pointer, align=4)
            with setting:
                builder.store(new, pointer, align=4)
        return context.get_dummy_value()

    return types.void(matrix, row, column, value, types.boolean), generate


@intrinsic
def flip(typing: Any, matrix: Any) -> Any:
    """Return a view with rows and columns exchanged."""
    flipped = matrix.copy(layout="A")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(matrix)(context, builder, values[0])
        for field in ("shape", "strides"):
            rows, columns, *rest = cgutils.unpack_tuple(builder, getattr(array, field))
            setattr(array, field, cgutils.pack_array(builder, [columns, rows, *rest]))
        return array._getvalue()

    return flipped(matrix), generate


@intrinsic
def _two_to_the(typing: Any, whole: Any) -> Any:
    """Return 2**n for whole numbers n in [-126, 127], by writing the exponent's bits."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        biased = builder.add(builder.fptosi(values[0], _INTEGERS), _INTEGERS([127] * LANES))
        return builder.bitcast(builder.shl(biased, _INTEGERS([23] * LANES)), _FLOATS)

    return _vector(whole), generate


@inlined
def exp(x: Any) -> Any:
    """Return e**x to single precision, with x held to [-60, 60]."""
    power = at_most(at_least(x, -60.0), 60.0) * 1.4426950408889634
    whole = (power + 12582912.0) - 12582912.0  # 1.5 * 2**23 rounds the fraction away
    r = (power - whole) * 0.6931471805599453
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * _two_to_the(whole)


@inlined
def tanh(x: Any) -> Any:
    return 1 - 2 / (exp(x + x) + 1)


@inlined
def sigmoid(x: Any) -> Any:
    return 1 / (exp(0 - x) + 1)


@inlined
def product(c: Any, a: Any, b: Any, add: bool) -> None:
    """Set c to a @ b in every lane, or `add` that to it.

    Eight columns are summed side by side, in registers. Past the last column the sums repeat
    that column and are not stored.
    """
    last = c.shape[1] - 1
    for j in range(0, last + 1, 8):
        j1, j2, j3, j4 = min(j + 1, last), min(j + 2, last), min(j + 3, last), min(j + 4, last)
        j5, j6, j7 = min(j + 5, last), min(j + 6, last), min(j + 7, last)
        for i in range(c.shape[0]):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0.0)
            for k in range(a.shape[1]):
                factor = get(a, i, k)
                s0 += factor * get(b, k, j)
                s1 += factor * get(b, k, j1)
                s2 += factor * get(b, k, j2)
                s3 += factor * get(b, k, j3)
                s4 += factor * get(b, k, j4)
                s5 += factor * get(b, k, j5)
                s6 += factor * get(b, k, j6)
                s7 += factor * get(b, k, j7)
            sums = (s0, s1, s2, s3, s4, s5, s6, s7)
            for n in range(8):
                if j + n <= last:
                    put(c, i, j + n, sums[n], add)


@inlined
def fill_rows(matrix: Any, row: Any) -> None:
    """Set every row of `matrix` to the one row of `row`."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            put(matrix, i, j, get(row, 0, j), False)


@inlined
def add_rows(row: Any, matrix: Any) -> None:
    """Add the sum of the rows of `matrix` to the one row of `row`."""
    for j in range(matrix.shape[1]):
        total = spread(0.0)
        for i in range(matrix.shape[0]):
            total += get(matrix, i, j)
        put(row, 0, j, total, True)
