"""Scratch memory for a block of stays, and the copies between it and the layers' tensors."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.lib.stride_tricks import as_strided

from protodoctor.models.nn._kernels.lane_math import product
from protodoctor.models.nn._kernels.lanes import LANES, OPTIONS, allocating, flip, inlined

SIDE = 8  # of the squares that are transposed in registers
VECTOR_BYTES = 4 * LANES


@allocating
def scratch(rows: int, columns: int) -> Any:
    """Return room for (row, column, lane), each vector within one line of the cache."""
    stride = columns | 1  # rows of an odd length do not compete for the same few cache sets
    memory = np.empty((rows * stride + 1) * LANES, np.float32)
    skipped = -np.intp(memory.ctypes.data) % VECTOR_BYTES // 4
    strides = stride * VECTOR_BYTES, VECTOR_BYTES, 4
    return as_strided(memory[skipped:], (rows, columns, LANES), strides)


@allocating
def matmul(a: Any, b: Any) -> Any:
    """Return a @ b in every lane."""
    c = scratch(a.shape[0], b.shape[1])
    product(c, a, b, False)
    return c


@intrinsic
def _transpose_square(typing: Any, target: Any, source: Any, i: Any, j: Any) -> Any:
    """Copy the square at source[i:, j:] to target[j:, i:], with rows and columns exchanged."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def rows(argument: int, top: Any, left: Any) -> Any:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, values[argument])
            for n in range(SIDE):
                index = [builder.add(top, top.type(n)), left]
                first = cgutils.get_item_pointer(context, builder, kind, array, index)
                yield builder.bitcast(first, ir.VectorType(ir.FloatType(), SIDE).as_pointer())

        picks = ir.VectorType(ir.IntType(32), SIDE)
        square = [builder.load(row, align=4) for row in rows(1, values[2], values[3])]
        for size in (4, 2, 1):  # exchange the off-diagonal quarters of ever smaller squares
            upper = picks([k - size + SIDE if k & size else k for k in range(SIDE)])
            lower = picks([k + SIDE if k & size else k + size for k in range(SIDE)])
            square = [
                builder.shuffle_vector(square[n - size], square[n], lower)
                if n & size
                else builder.shuffle_vector(square[n], square[n + size], upper)
                for n in range(SIDE)
            ]
        for vector, row in zip(square, rows(0, values[3], values[2]), strict=True):
            builder.store(vector, row, align=4)
        return context.get_dummy_value()

    return types.void(target, source, types.intp, types.intp), generate


@numba.njit(**OPTIONS)
def _transpose(target: Any, source: Any) -> None:
    """Set target[n, j, i] to source[n, i, j]."""
    count, rows, columns = source.shape
    whole_rows, whole_columns = rows - rows % SIDE, columns - columns % SIDE
    for n in range(count):
        for i in range(0, whole_rows, SIDE):
            for j in range(0, whole_columns, SIDE):
                _transpose_square(target[n], source[n], i, j)
        if whole_rows < rows or whole_columns < columns:
            for i in range(rows):
                for j in range(whole_columns if i < whole_rows else 0, columns):
                    target[n, j, i] = source[n, i, j]


@allocating
def gather(block: Any) -> Any:
    """Return (stay, row, column) as (row, column, lane). Lanes without a stay are zero."""
    stays, rows, columns = block.shape
    matrix = scratch(rows, columns)
    _transpose(matrix, flip(block))
    if stays < LANES:
        matrix[:, :, stays:] = 0
    return matrix


@inlined
def scatter(block: Any, matrix: Any) -> None:
    """Copy (row, column, lane) to (stay, row, column)."""
    _transpose(flip(block), matrix[:, :, : len(block)])
