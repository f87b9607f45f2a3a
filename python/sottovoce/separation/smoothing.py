"""Moving averages."""

from typing import TypeVar

from sottovoce.checks import Complexes, Floats

Values = TypeVar("Values", Floats, Complexes)


def box(values: Values, reach: int, axis: int) -> Values:
    """The mean of each value and those within ``reach`` of it, with zeros beyond the ends."""
    values = values.swapaxes(axis, 0)
    total = values.copy(order="K")
    for shift in range(1, reach + 1):
        total[shift:] += values[:-shift]
        total[:-shift] += values[shift:]
    total /= 2 * reach + 1
    return total.swapaxes(axis, 0)


def wide_box(values: Floats, reach: int, axis: int) -> Floats:
    """`box` in a time that does not grow with ``reach``. It rounds away very small values."""
    totals = values.swapaxes(axis, -1).cumsum(axis=-1)
    size = totals.shape[-1]
    sums = totals.take(range(reach, size + reach), axis=-1, mode="clip")
    sums[..., reach + 1 :] -= totals[..., : max(size - reach - 1, 0)]
    sums /= 2 * reach + 1
    return sums.swapaxes(axis, -1)
