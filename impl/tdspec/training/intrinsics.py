"""What the compiled driver needs and Numba lacks. All of it is portable LLVM, and none of it changes a result.

Rows are tuples with no loop and no branch: Numba's own `to_fixed_tuple` loops, and its indexing of a tuple by a
variable branches. Either stops vectorisation.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model

# How many lanes are copied at once: as many as the widest vector registers hold.
BLOCK = 8
_COLUMNS_AT_ONCE = 4


class RowType(types.UniTuple):
    def __init__(self, dtype: Any, count: int) -> None:
        super().__init__(dtype, count)
        self.name = f"Row({dtype} x {count})"


register_model(RowType)(models.UniTupleModel)


@intrinsic(prefer_literal=True)
def as_row(_: Any, array: Any, length: Any) -> Any:
    """The first `length` (a constant) items of a 1-D array of floats."""
    result = RowType(array.dtype, length.literal_value)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        getitem = context.get_function(operator.getitem, array.dtype(array, types.intp))
        places = [context.get_constant(types.intp, place) for place in range(result.count)]
        return context.make_tuple(builder, result, [getitem(builder, (arguments[0], place)) for place in places])

    return result(array, length), generate


@intrinsic(prefer_literal=True)
def copy_to_columns(_: Any, columns: Any, table: Any, rows: Any, first: Any, width: Any) -> Any:
    """`columns[:width, k] = table[rows[k]][:width]` for the `BLOCK` values of k from `first`, by vector shuffles.

    The arrays are contiguous, and `width` is a constant. `table` is `width` wide, or holds records of 64-bit words.
    """
    count, word = width.literal_value, ir.IntType(64)
    stride = count if table.ndim == 2 else table.dtype.size // 8

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        target, source, numbers = (
            context.make_array(kind)(context, builder, arguments[place])
            for place, kind in enumerate((columns, table, rows))
        )

        def vector_at(array: Any, row: Any, length_of_row: Any, column: Any, length: int) -> Any:
            offset = builder.add(builder.mul(row, length_of_row), column)
            address = builder.gep(builder.bitcast(array.data, word.as_pointer()), [offset])
            return builder.bitcast(address, ir.VectorType(word, length).as_pointer())

        def shuffled(left: Any, right: Any, places: range) -> Any:
            return builder.shuffle_vector(left, right, ir.VectorType(cgutils.int32_t, len(places))(list(places)))

        start, lanes = arguments[3], builder.extract_value(target.shape, 1)
        wanted = [builder.load(builder.gep(numbers.data, [builder.add(start, word(k))])) for k in range(BLOCK)]
        for column in range(0, count, _COLUMNS_AT_ONCE):
            length = min(_COLUMNS_AT_ONCE, count - column)
            parts = [
                builder.load(vector_at(source, row, word(stride), word(column), length), align=8) for row in wanted
            ]
            while len(parts) > 2:
                parts = [shuffled(a, b, range(2 * a.type.count)) for a, b in zip(parts[::2], parts[1::2], strict=True)]
            for place in range(length):
                values = shuffled(parts[0], parts[1], range(place, BLOCK * length, length))
                builder.store(values, vector_at(target, word(column + place), lanes, start, BLOCK), align=8)

    return types.none(columns, table, rows, types.int64, width), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        parts = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(
            context.cast(builder, arguments[1], index, types.intp), builder.extract_value(parts.strides, 0)
        )
        address = cgutils.pointer_add(builder, parts.data, offset, cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # For reading, into every level of the data cache.
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *flags)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *flags])

    return types.none(array, index), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest bit that is set. There must be one."""
    return word(word), lambda context, builder, _, arguments: builder.cttz(arguments[0], cgutils.true_bit)


@intrinsic
def speculate(_: Any, value: Any, guess: Any) -> Any:
    """Always `value`. But the processor runs ahead on `guess` until `value` is ready, and goes back if they differ."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def hidden(number: Any) -> Any:
            """An empty instruction, so that the compiler cannot see that the branch is pointless."""
            return builder.asm(ir.FunctionType(number.type, [number.type]), "", "=r,0", [number], side_effect=True)

        result = cgutils.alloca_once_value(builder, hidden(arguments[1]))
        with builder.if_then(builder.icmp_unsigned("!=", *arguments), likely=False):
            builder.store(hidden(arguments[0]), result)
        return builder.load(result)

    return value(value, value), generate


@intrinsic
def zero_unless(_: Any, condition: Any, number: Any) -> Any:
    """For a condition that the processor cannot predict. Left alone, the compiler would branch on it."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments, arguments[1].type(0))
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return number(condition, number), generate


@lower_builtin(operator.getitem, RowType, types.intp)
@lower_builtin(operator.getitem, RowType, types.uintp)
def _select(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Add up the items, with all but one zeroed. A plain chain of choices would be turned into a slow gather."""
    (row, index), count = arguments, signature.args[0].count
    total = nothing = context.get_constant(types.float64, -0.0)
    for place in range(count):
        named = [builder.icmp_signed("==", index, index.type(name)) for name in (place, place - count)]
        total = builder.fadd(total, builder.select(builder.or_(*named), builder.extract_value(row, place), nothing))
    return total
