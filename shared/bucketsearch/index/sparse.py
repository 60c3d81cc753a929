"""A value for each of many numbers, of which most may be 0: a word's frequency in each file, say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bucketsearch.index.arrays import Array, run_starts

# Where more than one number in this many has a value, it is faster to hold them all than to list those.
DENSE_FROM = 8
ALL = slice(None)


class Sparse(NamedTuple):
    """Values of 0 or more. `array[keys]` selects the matching items of an array that has one for each number."""

    # The numbers that have a value, in order; or a slice, with a value for each of its numbers.
    keys: Array | slice
    values: Array

    def mask(self, size: int) -> Array:
        """Marks the numbers whose value is not 0."""
        mask = np.zeros(size, bool)
        mask[self.keys] = self.values > 0
        return mask

    def listed(self) -> tuple[Array, Array]:
        """Returns the numbers whose value is not 0, and their values."""
        present = np.flatnonzero(self.values > 0)
        keys = present + (self.keys.start or 0) if isinstance(self.keys, slice) else self.keys.take(present)
        return keys, self.values.take(present)

    def at(self, numbers: Array) -> Array:
        """Returns the values of some numbers. A slice of keys must be `ALL`."""
        if isinstance(self.keys, slice):
            return self.values.take(numbers)
        index = np.searchsorted(self.keys, numbers)
        return np.where(
            np.append(self.keys, -1).take(index) == numbers, np.append(self.values, np.float32(0)).take(index), 0
        )


def total(parts: Sequence[Sparse], size: int) -> Sparse:
    """Returns the sum of each number's values. A part's keys may repeat, and may be in any order."""
    return _combined(np.add, parts, size)


def greatest(parts: Sequence[Sparse], size: int) -> Sparse:
    return parts[0] if len(parts) == 1 else _combined(np.maximum, parts, size)


def _combined(combine: np.ufunc, parts: Sequence[Sparse], size: int) -> Sparse:
    if not parts:
        return Sparse(np.empty(0, np.intp), np.empty(0, np.float32))
    if sum([len(part.values) for part in parts]) * DENSE_FROM < size:
        keys, values = map(np.concatenate, zip(*map(Sparse.listed, parts), strict=True))
        order = keys.argsort(kind="stable")
        firsts = run_starts(keys := keys.take(order))
        return Sparse(keys.take(firsts), combine.reduceat(values.take(order), firsts, dtype=np.float32))
    dense = np.zeros(size, np.float32)
    for part in parts:
        if isinstance(part.keys, slice):
            combine(dense[part.keys], part.values, out=dense[part.keys])
        else:
            combine.at(dense, part.keys, part.values.astype(np.float32, copy=False))
    return Sparse(ALL, dense)
