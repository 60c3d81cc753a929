"""The few array operations that numpy lacks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Columns of one length, by name.
Table = dict[str, Array]


def starts_of(sizes: Array | Sequence[int]) -> Array:
    """Returns where each of some runs starts when they are laid end to end, and then their total."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def ranges(starts: Array, sizes: Array) -> Array:
    """Returns the numbers of several ranges, one after another."""
    offsets = starts_of(sizes)
    numbers: Array = np.repeat(starts - offsets[:-1], sizes)
    numbers += np.arange(len(numbers))
    return numbers


def run_starts(values: Array) -> Array:
    """Returns the index of the first of each run of equal values."""
    is_first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return np.flatnonzero(is_first)


def distinct(values: Array) -> Array:
    """Returns the distinct values in order, several times as fast as `np.unique`."""
    ordered = np.sort(values, axis=None)
    return ordered.take(run_starts(ordered))


def is_in(values: Array, ordered: Array) -> Array:
    """Marks the values that a sorted array holds."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    mask: Array = ordered.take(np.searchsorted(ordered, values), mode="clip") == values
    return mask


def mask_of(numbers: Array, size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[numbers] = True
    return mask


def small_numbers(ids: Array) -> Array:
    """Renumbers ids so that they can index an array of about their own size. Equal ids get equal numbers."""
    if not len(ids) or ids.max() < 8 * len(ids):
        return ids
    return np.unique(ids, return_inverse=True)[1]


def index_in(ids: Array, wanted: Array) -> Array:
    """Returns the index in `ids` of each wanted id, or -1."""
    numbers = small_numbers(np.concatenate([ids, wanted]))
    index = np.full(numbers.max(initial=0) + 1, -1)
    index[numbers[: len(ids)]] = np.arange(len(ids))
    found: Array = index[numbers[len(ids) :]]
    return found


def table_of(columns: Mapping[str, str], rows: Sequence[Sequence[Any]]) -> Table:
    """Makes a table from rows, given each column's name and type."""
    values: Iterable[Sequence[Any]] = zip(*rows, strict=True) if rows else [()] * len(columns)
    return {name: np.array(column, dtype) for (name, dtype), column in zip(columns.items(), values, strict=True)}


def stacked(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
