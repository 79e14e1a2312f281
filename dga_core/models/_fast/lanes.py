"""32 neighbouring numbers of a matrix's row as one value, for Numba's compiled code.

Numba's own loops over so few numbers spend most of their time on starting and on trips to memory. These values stay in
the processor's registers instead. Each lane is rounded as a single number would be, so the results do not change.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # Its type hints wrongly count `typing` among the caller's arguments.

N_LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), N_LANES)
_MATRIX = types.Array(types.float32, 2, "C")


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_MATRIX)(context, builder, matrix)
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + N_LANES]. The bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=4)

    return _LANES(_MATRIX, types.intp, types.intp), build


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Set matrix[row, column : column + N_LANES]. The bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, *arguments[:3]), align=4)

    return types.void(_MATRIX, types.intp, types.intp, _LANES), build


@intrinsic
def _sum(typing: Any, first: Any, second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, signature, arguments: builder.fadd(*arguments)


@intrinsic
def _multiple(typing: Any, number: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        in_first_lane = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        from_first_lane = ir.VectorType(ir.IntType(32), N_LANES)(None)
        return builder.fmul(builder.shuffle_vector(in_first_lane, in_first_lane, from_first_lane), arguments[1])

    return _LANES(types.float32, _LANES), build


overload(operator.add)(lambda a, b: (lambda a, b: _sum(a, b)) if b == _LANES else None)
overload(operator.mul)(lambda a, b: (lambda a, b: _multiple(a, b)) if b == _LANES else None)
