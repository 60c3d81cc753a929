"""The summary of a common term in a segment, which spares a search from reading all its postings.

It holds the term's frequency in every row, which is all that matching and scoring need. Its skip list leads to the
postings of the few entries whose positions are wanted.

| Part       | Holds                                                                                       |
|------------|---------------------------------------------------------------------------------------------|
| skip list  | The term's postings before every 1,024th entry and before the end; then its positions alike |
| rows       | The frequency in each row (8 bits), or 255 for that many or more                            |
| exceptions | The frequency in each row that has 255 (32 bits)                                            |
"""

from typing import NamedTuple, Self

import numpy as np

from bucketsearch.index.arrays import Array, starts_of

SKIP_ENTRIES = 1_024
# Fewer fit one page.
MIN_POSTINGS = 1_300
_EXCEPTION = 255


def is_common(postings: Array, rows: int) -> Array:
    """Marks the terms, by their numbers of postings, whose summary would be smaller than those."""
    return postings >= max(rows // 3, MIN_POSTINGS)


def skip_ranges(wanted: Array, entries: int) -> Array:
    """Returns indexes in a skip list, in pairs. Between those of each pair lie wanted entries, and outside none."""
    is_wanted = np.zeros(len(_skip_points(entries)) + 1, bool)
    is_wanted[wanted // SKIP_ENTRIES + 1] = True
    return np.flatnonzero(is_wanted[1:] != is_wanted[:-1])


def _skip_points(entries: int) -> Array:
    return np.arange(0, entries + SKIP_ENTRIES, SKIP_ENTRIES)


class Summary(NamedTuple):
    # One of each for each skip point.
    postings_before: Array
    positions_before: Array
    # One for each row.
    frequencies: Array

    @classmethod
    def of(cls, entries: Array, counts: Array, row_of_entry: Array) -> Self:
        """Summarises a term's postings, which are in the order of their entries."""
        before = np.searchsorted(entries, _skip_points(len(row_of_entry)))
        return cls(before, starts_of(counts)[before], np.bincount(row_of_entry[entries], counts, row_of_entry[-1] + 1))

    def pack(self) -> bytes:
        skip_list = np.array([self.postings_before, self.positions_before], "<u4")
        rows = np.minimum(self.frequencies, _EXCEPTION).astype(np.uint8)
        exceptions = self.frequencies[rows == _EXCEPTION].astype("<u4")
        return b"".join(part.tobytes() for part in (skip_list, rows, exceptions))

    @classmethod
    def unpack(cls, data: bytes, entries: int, rows: int) -> Self:
        skip_list = np.frombuffer(data, "<u4", 2 * len(_skip_points(entries))).reshape(2, -1)
        frequencies: Array = np.frombuffer(data, np.uint8, rows, skip_list.nbytes)
        if exceptions := data[skip_list.nbytes + rows :]:
            frequencies = frequencies.astype(np.float32)
            frequencies[frequencies == _EXCEPTION] = np.frombuffer(exceptions, "<u4")
        return cls(skip_list[0], skip_list[1], frequencies)
