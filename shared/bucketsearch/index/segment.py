"""The format of a segment, with its writer and its reader. A segment never changes once it is written.

A segment holds *rows*, which are documents or objects, and each row has one or more *entries*, which are what postings
point to: a document's passages, or the object itself. It is five streams of bytes, each cut into pages:

| Stream    | Holds                                                                                              |
|-----------|----------------------------------------------------------------------------------------------------|
| header    | Deflated MessagePack: the tables of rows, entries, blocks and, if any, summaries                   |
| terms     | The sorted dictionary, in deflated blocks: each term's number of postings and positions, then text |
| postings  | Term by term: an entry's number (16 bits, or 32 in a large segment) and a count (8 bits)           |
| positions | Posting by posting: the positions within the entry (16 bits)                                       |
| summaries | For each common term of a merged segment of documents, what `summary.py` describes                 |

Numbers are little-endian and of fixed width, so a reader goes straight to the pages that it needs.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
from isal import isal_zlib

from bucketsearch.index.arrays import Array, Table, starts_of, table_of
from bucketsearch.index.summary import Summary, is_common

# Two fill one of PostgreSQL's pages.
PAGE_BYTES = 4_000
# A page's number is its stream above this many bits.
STREAM_BITS = 23
BLOCK_TERMS = 256
# A term that an entry has more often takes several postings.
MAX_COUNT = 255
NARROW_ENTRIES = 2**16
POSITION = np.dtype("<u2")

# Where each block starts: in bytes of terms, in postings and in positions. One more row marks the end.
_BLOCK_COLUMNS = {"term": "O", "bytes": "<i8", "postings": "<i8", "positions": "<i8"}
# A common term's first posting, and the range of its summary's bytes.
_SUMMARY_COLUMNS = {"posting": "<i8", "start": "<i8", "end": "<i8"}
# Pages by number.
Pages = dict[int, bytes]


class Stream(IntEnum):
    HEADER = 0
    SUMMARIES = 1
    TERMS = 2
    POSTINGS = 4
    POSITIONS = 6


class Postings(NamedTuple):
    """The postings of some terms, in the order of the terms."""

    terms: list[str]
    # Each term's number of postings.
    sizes: Array
    # One of each for each posting.
    entries: Array
    counts: Array
    # As many for each posting as its count.
    positions: Array


class Block(NamedTuple):
    terms: list[str]
    # Where each term's postings and positions start in their streams, and then where the last term's end.
    postings: Array
    positions: Array


def page_numbers(stream: Stream, start: int, end: int) -> range:
    """Returns the pages that hold a range of a stream's bytes."""
    first = stream << STREAM_BITS
    return range(first + start // PAGE_BYTES, first + (end + PAGE_BYTES - 1) // PAGE_BYTES)


def _posting_type(entries: int) -> np.dtype[Any]:
    return _NARROW_POSTING if entries <= NARROW_ENTRIES else _WIDE_POSTING


_NARROW_POSTING = np.dtype([("entry", "<u2"), ("count", "u1")])
_WIDE_POSTING = np.dtype([("entry", "<u4"), ("count", "u1")])


class SegmentWriter:
    """Takes postings in the order of their terms, and fills `pages`. The caller may empty that at any time."""

    def __init__(self, entries: int, row_of_entry: Array | None = None) -> None:
        """With `row_of_entry` it summarises common terms, whose postings must then be in the order of their entries."""
        self.pages: Pages = {}
        self._posting = _posting_type(entries)
        self._blocks: list[tuple[str, int, int, int]] = []
        self._row_of_entry = row_of_entry
        self._summaries: list[tuple[int, int, int]] = []
        self._lengths = dict.fromkeys(Stream, 0)
        # What does not fill a page yet.
        self._rests = dict.fromkeys(Stream, b"")

    @property
    def size(self) -> int:
        return sum(self._lengths.values())

    def add(self, postings: Postings) -> None:
        posting_starts = starts_of(postings.sizes)
        position_starts = starts_of(postings.counts)[posting_starts]
        sizes = np.stack([postings.sizes, np.diff(position_starts)]).astype("<u4")
        _, postings_before, positions_before = self._ends()
        for first in range(0, len(postings.terms), BLOCK_TERMS):
            terms = postings.terms[first : first + BLOCK_TERMS]
            starts = postings_before + int(posting_starts[first]), positions_before + int(position_starts[first])
            self._blocks.append((terms[0], self._lengths[Stream.TERMS], *starts))
            block = sizes[:, first : first + BLOCK_TERMS].tobytes() + "\n".join(terms).encode()
            self._append(Stream.TERMS, isal_zlib.compress(len(terms).to_bytes(2, "little") + block))
        if self._row_of_entry is not None:
            for term in np.flatnonzero(is_common(postings.sizes, self._row_of_entry[-1] + 1)):
                own = slice(*posting_starts[term : term + 2])
                summary = Summary.of(postings.entries[own], postings.counts[own], self._row_of_entry)
                start = self._lengths[Stream.SUMMARIES]
                self._append(Stream.SUMMARIES, summary.pack())
                self._summaries.append((postings_before + own.start, start, self._lengths[Stream.SUMMARIES]))
        records = np.empty(len(postings.entries), self._posting)
        records["entry"], records["count"] = postings.entries, postings.counts
        self._append(Stream.POSTINGS, records.tobytes())
        self._append(Stream.POSITIONS, postings.positions.astype(POSITION, copy=False).tobytes())

    def finish(self, rows: Table, entries: Table) -> None:
        """Writes the header. `rows` must have the column `entries`, with each row's number of them."""
        tables = [rows, entries, table_of(_BLOCK_COLUMNS, [*self._blocks, ("", *self._ends())])]
        if self._summaries:
            tables.append(table_of(_SUMMARY_COLUMNS, self._summaries))
        header = [{name: _pack(column) for name, column in table.items()} for table in tables]
        self._append(Stream.HEADER, isal_zlib.compress(msgspec.msgpack.encode(header)))
        for stream in Stream:
            if self._rests[stream]:
                self.pages[(stream << STREAM_BITS) + self._lengths[stream] // PAGE_BYTES] = self._rests[stream]

    def _ends(self) -> tuple[int, int, int]:
        terms, postings, positions = map(self._lengths.__getitem__, (Stream.TERMS, Stream.POSTINGS, Stream.POSITIONS))
        return terms, postings // self._posting.itemsize, positions // POSITION.itemsize

    def _append(self, stream: Stream, data: bytes) -> None:
        first = (stream << STREAM_BITS) + self._lengths[stream] // PAGE_BYTES
        self._lengths[stream] += len(data)
        data = self._rests[stream] + data
        full = len(data) // PAGE_BYTES
        for page in range(full):
            self.pages[first + page] = data[page * PAGE_BYTES : (page + 1) * PAGE_BYTES]
        self._rests[stream] = data[full * PAGE_BYTES :]


class Segment:
    """Reads a segment from `pages`. The caller first puts there the pages that the `*_pages` methods name."""

    def __init__(self, pages: Pages, id: int | None = None) -> None:
        """Reads the header from `pages`. A segment without an id is not stored, and holds all its pages."""
        self.id = id
        self.pages = pages
        header = b"".join(pages[number] for number in sorted(pages) if number >> STREAM_BITS == Stream.HEADER)
        self.rows, self.entries, blocks, *summaries = (
            {name: _unpack(*column) for name, column in table.items()}
            for table in msgspec.msgpack.decode(isal_zlib.decompress(header))
        )
        self.entry_count = int(self.rows["entries"].sum())
        self.posting = _posting_type(self.entry_count)
        self._first_terms: list[str] = blocks["term"][:-1].tolist()
        self._term_starts: list[int] = blocks["bytes"].tolist()
        self._posting_starts: list[int] = blocks["postings"].tolist()
        self._position_starts: list[int] = blocks["positions"].tolist()
        self.block_count = len(self._first_terms)
        # The range of each summary's bytes, by its term's first posting.
        self.summaries: dict[int, tuple[int, int]] = {
            posting: (start, end)
            for table in summaries
            for posting, start, end in zip(*(table[name].tolist() for name in _SUMMARY_COLUMNS), strict=True)
        }
        # What readers have worked out from the rows, by name.
        self.derived: dict[str, tuple[Array, list[str]]] = {}

    @cached_property
    def language_sets(self) -> frozenset[int]:
        return frozenset(np.unique(self.rows["languages"]).tolist())

    def blocks_between(self, low: str, high: str) -> range:
        """Returns the blocks that may hold terms from `low` up to `high`."""
        return range(max(bisect_right(self._first_terms, low) - 1, 0), bisect_left(self._first_terms, high))

    def blocks_from(self, first: int, postings: int) -> range:
        """Returns the blocks from one on that hold about so many postings, and at least one block."""
        end = bisect_right(self._posting_starts, self._posting_starts[first] + postings) - 1
        return range(first, max(end, first + 1))

    def term_pages(self, blocks: range) -> range:
        return page_numbers(Stream.TERMS, self._term_starts[blocks.start], self._term_starts[blocks.stop])

    def posting_pages(self, start: int, end: int) -> range:
        return page_numbers(Stream.POSTINGS, start * self.posting.itemsize, end * self.posting.itemsize)

    def summary_pages(self, posting: int) -> range:
        return page_numbers(Stream.SUMMARIES, *self.summaries[posting])

    def all_pages(self, blocks: range) -> Iterable[int]:
        postings, positions = self._extent(blocks)
        return chain(self.term_pages(blocks), self.posting_pages(*postings), page_numbers(Stream.POSITIONS, *positions))

    def block(self, number: int) -> Block:
        data = isal_zlib.decompress(self._read(Stream.TERMS, *self._term_starts[number : number + 2]))
        count = int.from_bytes(data[:2], "little")
        starts = np.empty((2, count + 1), np.int64)
        starts[:, 0] = self._posting_starts[number], self._position_starts[number]
        starts[:, 1:] = np.frombuffer(data, "<u4", 2 * count, 2).reshape(2, count)
        postings, positions = starts.cumsum(axis=1)
        return Block(data[2 + 8 * count :].decode().split("\n"), postings, positions)

    def posting_bytes(self, start: int, end: int) -> bytes:
        return self._read(Stream.POSTINGS, start * self.posting.itemsize, end * self.posting.itemsize)

    def summary(self, posting: int) -> Summary:
        data = self._read(Stream.SUMMARIES, *self.summaries[posting])
        return Summary.unpack(data, self.entry_count, len(self.rows["entries"]))

    def postings(self, blocks: range) -> Postings:
        """Returns all that some blocks hold."""
        decoded = list(map(self.block, blocks))
        postings, positions = self._extent(blocks)
        records = np.frombuffer(self.posting_bytes(*postings), self.posting)
        return Postings(
            terms=list(chain.from_iterable(block.terms for block in decoded)),
            sizes=np.diff(np.concatenate([*(block.postings[:-1] for block in decoded), postings[1:]])),
            entries=records["entry"],
            counts=records["count"],
            positions=np.frombuffer(self._read(Stream.POSITIONS, *positions), POSITION),
        )

    def _extent(self, blocks: range) -> tuple[list[int], list[int]]:
        """Returns the range of some blocks' postings, and that of the bytes of their positions."""
        ends = blocks.start, blocks.stop
        return [self._posting_starts[n] for n in ends], [self._position_starts[n] * POSITION.itemsize for n in ends]

    def _read(self, stream: Stream, start: int, end: int) -> bytes:
        skipped = start % PAGE_BYTES
        data = b"".join(map(self.pages.__getitem__, page_numbers(stream, start, end)))
        return data[skipped : skipped + end - start]


def _pack(column: Array) -> tuple[str, bytes | list[str]]:
    return column.dtype.str, column.tolist() if column.dtype == object else column.tobytes()


def _unpack(dtype: str, values: bytes | list[str]) -> Array:
    return np.frombuffer(values, dtype) if isinstance(values, bytes) else np.array(values, object)
