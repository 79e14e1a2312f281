"""Matrix products and transposes for Numba's compiled code, on neighbouring numbers of a row taken as one value.

Numba's own loops over so few numbers spend most of their time on starting and on trips to memory. These values stay in
the processor's registers instead. Each lane is rounded as a single number would be, so the results do not change.
No bounds are checked. Numba's cache notices an edit here only once `cnn_training.py` is saved too.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # Its type hints wrongly count `typing` among the caller's arguments.

# Nothing compiled here allocates, so Numba need not count references to arrays (`_nrt`), which is slow.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_NOT_CALLED_BY_PYTHON: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compiled = numba.njit(**OPTIONS, **_NOT_CALLED_BY_PYTHON)

NARROW, WIDE = 8, 32  # The two numbers of lanes.
_MATRIX = types.Array(types.float32, 2, "C")


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"{count} lanes")
        self.vector = ir.VectorType(ir.FloatType(), count)


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _address(context: Any, builder: Any, kind: _Lanes, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_MATRIX)(context, builder, matrix)
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset]), kind.vector.as_pointer())


def _pick(builder: Any, first: Any, second: Any, positions: list[int]) -> Any:
    """The lanes at these positions of the two values, laid end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(positions))(positions))


@intrinsic(prefer_literal=True)
def _load(typing: Any, matrix: Any, row: Any, column: Any, count: Any) -> Any:
    """matrix[row, column : column + count]"""
    kind = _Lanes(count.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, kind, *arguments[:3]), align=4)

    return kind(_MATRIX, types.intp, types.intp, count), build


@intrinsic
def _store(typing: Any, matrix: Any, row: Any, column: Any, kind: Any) -> Any:
    """Set the numbers from matrix[row, column] onwards."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, kind, *arguments[:3]), align=4)

    return types.void(_MATRIX, types.intp, types.intp, kind), build


@intrinsic
def _sum(typing: Any, kind: Any, second: Any) -> Any:
    return kind(kind, kind), lambda context, builder, signature, arguments: builder.fadd(*arguments)


@intrinsic
def _multiple(typing: Any, number: Any, kind: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        in_first_lane = builder.insert_element(kind.vector(None), arguments[0], ir.IntType(32)(0))
        return builder.fmul(_pick(builder, in_first_lane, in_first_lane, [0] * kind.vector.count), arguments[1])

    return kind(types.float32, kind), build


overload(operator.add)(lambda a, b: (lambda a, b: _sum(a, b)) if isinstance(b, _Lanes) else None)
overload(operator.mul)(lambda a, b: (lambda a, b: _multiple(a, b)) if isinstance(b, _Lanes) else None)


def _product_in_lanes(count: int) -> Any:
    @compiled
    def product(a: Any, b: Any, out: Any) -> None:
        n_terms, n_columns = b.shape
        for start in range(0, n_columns, count):
            j = min(start, n_columns - count)  # The last block may overlap the one before it.
            for i in range(len(out)):
                total, k = a[i, 0] * _load(b, 0, j, count), 1
                while k + 4 <= n_terms:  # Terms are added in pairs, so that they need not wait for each other.
                    first = a[i, k] * _load(b, k, j, count) + a[i, k + 1] * _load(b, k + 1, j, count)
                    second = a[i, k + 2] * _load(b, k + 2, j, count) + a[i, k + 3] * _load(b, k + 3, j, count)
                    total, k = total + (first + second), k + 4
                while k < n_terms:
                    total, k = total + a[i, k] * _load(b, k, j, count), k + 1
                _store(out, i, j, total)

    return product


# product(a, b, out) fills `out` with the first rows of a b, and needs as many columns in b as it has lanes.
# A BLAS routine would add in an order that depends on the processor.
product, narrow_product = _product_in_lanes(WIDE), _product_in_lanes(NARROW)


@intrinsic
def _transpose_block(typing: Any, matrix: Any, row: Any, column: Any, out: Any) -> Any:
    """Transpose the NARROW x NARROW block that starts at matrix[row, column], and store it at out[column, row]."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix, i, j, out = arguments
        kind, block = _Lanes(NARROW), range(NARROW)

        def addresses(array: Any, row: Any, column: Any) -> list[Any]:
            return [_address(context, builder, kind, array, builder.add(row, row.type(k)), column) for k in block]

        rows = [builder.load(address, align=4) for address in addresses(matrix, i, j)]
        # Cut the block into squares of 2, then 4, then 8 rows. In each square, exchange the upper right quarter with
        # the lower left one. `k & half` tells whether row or column k is in the second half of its square.
        for half in (1, 2, 4):
            for_upper = [NARROW + k - half if k & half else k for k in block]
            for_lower = [position + half for position in for_upper]
            for k in block:
                if not k & half:
                    upper, lower = rows[k], rows[k + half]
                    rows[k] = _pick(builder, upper, lower, for_upper)
                    rows[k + half] = _pick(builder, upper, lower, for_lower)
        for value, address in zip(rows, addresses(out, j, i)):
            builder.store(value, address, align=4)

    return types.void(_MATRIX, types.intp, types.intp, _MATRIX), build


@compiled
def transpose(a: Any, out: Any) -> None:
    """out = a.T. The number of rows of `a` must be a multiple of NARROW, and it needs at least NARROW columns."""
    for start in range(0, a.shape[1], NARROW):
        for i in range(0, len(a), NARROW):
            _transpose_block(a, i, min(start, a.shape[1] - NARROW), out)
