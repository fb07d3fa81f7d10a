"""Scratch memory for a block of stays, and the copies between it and the layers' tensors."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.lib.stride_tricks import as_strided

from protodoctor.models.nn._kernels.lanes import LANES, OPTIONS, inlined

SIDE = 8  # of the squares that are transposed in registers
VECTOR_BYTES = 4 * LANES


@numba.njit(forceinline=True)
def scratch(rows: int, columns: int) -> Any:
    """Return zeros of (row, column, lane), each vector within one line of the cache."""
    stride = columns | 1  # rows of an odd length do not compete for the same few cache sets
    memory = np.zeros((rows * stride + 1) * LANES, np.float32)
    skipped = -np.intp(memory.ctypes.data) % VECTOR_BYTES // 4
    strides = stride * VECTOR_BYTES, VECTOR_BYTES, 4
    return as_strided(memory[skipped:], (rows, columns, LANES), strides)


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


@inlined
def _transpose(target: Any, source: Any, rows: int, columns: int) -> None:
    whole_rows, whole_columns = rows - rows % SIDE, columns - columns % SIDE
    for i in range(0, whole_rows, SIDE):
        for j in range(0, whole_columns, SIDE):
            _transpose_square(target, source, i, j)
    if whole_rows < rows or whole_columns < columns:
        for i in range(rows):
            for j in range(whole_columns if i < whole_rows else 0, columns):
                target[j, i] = source[i, j]


@numba.njit(**OPTIONS)
def gather(matrix: Any, block: Any) -> None:
    """Copy (stay, row, column) to (row, column, lane). Lanes without a stay become zero."""
    stays, rows, columns = block.shape
    for row in range(rows):
        _transpose(matrix[row], block[:, row], stays, columns)
    if stays < LANES:
        matrix[:, :, stays:] = 0


@numba.njit(**OPTIONS)
def scatter(block: Any, matrix: Any) -> None:
    """Copy (row, column, lane) to (stay, row, column)."""
    stays, rows, columns = block.shape
    for row in range(rows):
        _transpose(block[:, row], matrix[row], columns, stays)
