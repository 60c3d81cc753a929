"""Reads terms, postings and positions from a snapshot's segments, with one statement for each step."""

import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from bucketsearch.database.connection import Database, StatementTimeout
from bucketsearch.index import store
from bucketsearch.index.arrays import Array, ranges, run_starts, starts_of
from bucketsearch.index.segment import PAGE_BYTES, POSITION, STREAM_BITS, Block, Segment, Stream
from bucketsearch.index.snapshot import SegmentSet, Snapshot
from bucketsearch.index.sparse import Sparse, total
from bucketsearch.index.summary import skip_ranges

# What a warm function keeps: 256 MB of pages, and about 80 MB of decoded blocks.
CACHED_PAGES = 64_000
CACHED_BLOCKS = 4_000
# What one search may hold. Each takes about 20 bytes while it is scored.
MAX_POSTINGS = 30_000_000


class TermRange(NamedTuple):
    """The terms from `low` up to `high` that hold `needle`."""

    low: str
    high: str
    needle: str = ""


class Run(NamedTuple):
    """One term's postings in one segment, or a stretch of them."""

    segment: Segment
    # The numbers, in its set, of the segment's first row and first entry.
    first_row: int
    first_entry: int
    start: int
    end: int
    first_position: int

    @property
    def is_common(self) -> bool:
        return self.start in self.segment.summaries


class PostingList:
    """The postings of some runs, one after another."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self._sizes = np.array([run.end - run.start for run in runs])
        records = [
            np.frombuffer(b"".join([run.segment.posting_bytes(run.start, run.end) for run in alike]), posting)
            for posting, alike in groupby(runs, key=lambda run: run.segment.posting)
        ]
        self.counts = np.concatenate([each["count"] for each in records])
        self.entries = np.repeat([run.first_entry for run in runs], self._sizes)
        self.entries += np.concatenate([each["entry"] for each in records])

    def position_starts(self, postings: Array) -> Array:
        """Returns where some postings' positions start: the run's number, above 40 bits of its segment's stream."""
        run_starts, counts_before = starts_of(self._sizes)[:-1], starts_of(self.counts)
        firsts = np.array([number << 40 | run.first_position for number, run in enumerate(self.runs)])
        run = np.searchsorted(run_starts, postings, "right") - 1
        starts: Array = (firsts - counts_before[run_starts])[run] + counts_before[postings]
        return starts


class Chosen(NamedTuple):
    """Some of a list's postings."""

    postings: PostingList
    indexes: Array

    @property
    def entries(self) -> Array:
        return self.postings.entries.take(self.indexes)

    @property
    def counts(self) -> Array:
        return self.postings.counts.take(self.indexes)


class TermGroup:
    """Some terms of one set of segments. Of a common one only the summary is read, and of the others the postings."""

    def __init__(self, segments: SegmentSet, runs: Sequence[Run]) -> None:
        self.segments = segments
        rare = [run for run in runs if not run.is_common]
        self.rare = PostingList(rare) if rare else None
        self._common = [(run, run.segment.summary(run.start)) for run in runs if run.is_common]
        self.has_common = bool(self._common)

    @cached_property
    def frequencies(self) -> Sparse:
        """How often each row has any of the terms."""
        parts = [
            Sparse(slice(run.first_row, run.first_row + len(summary.frequencies)), summary.frequencies)
            for run, summary in self._common
        ]
        if self.rare:
            parts.append(Sparse(self.segments.row_of_entry.take(self.rare.entries), self.rare.counts))
        return total(parts, self.segments.row_count)

    def common_stretches(self, steps: Mapping[Segment, Array]) -> Iterator[Run]:
        """Yields stretches of the common terms' postings, given where each starts and ends in the skip list."""
        for run, summary in self._common:
            if (edges := steps.get(run.segment)) is not None:
                postings, positions = summary.postings_before[edges].tolist(), summary.positions_before[edges].tolist()
                for start, end, position in zip(postings[::2], postings[1::2], positions[::2], strict=True):
                    yield Run(*run[:3], run.start + start, run.start + end, run.first_position + position)


class PostingsReader:
    """Reads for one search, which must end within `seconds`."""

    def __init__(self, database: Database, snapshot: Snapshot, seconds: float) -> None:
        self.snapshot = snapshot
        self._database = database
        self._deadline = time.monotonic() + seconds
        self._held = 0

    def terms(self, wanted: Sequence[TermRange]) -> Iterator[tuple[int, SegmentSet, str, Run]]:
        """Yields the terms in some ranges, each with the index of its range, and its run in each segment."""
        places = [
            (segments, segment, firsts, [segment.blocks_between(low, high) for low, high, _ in wanted])
            for segments in (self.snapshot.objects, self.snapshot.documents)
            for segment, *firsts in zip(segments.segments, segments.row_starts, segments.entry_starts, strict=False)
        ]
        pages = [(segment, [segment.term_pages(each) for each in blocks if each]) for _, segment, _, blocks in places]
        # A scan of whole dictionaries loads one segment's at a time.
        is_large = sum(len(each) for _, numbers in pages for each in numbers) > CACHED_PAGES // 4
        if not is_large:
            self._load((segment, each) for segment, numbers in pages for each in numbers)
        for (segments, segment, (row, entry), blocks), (_, numbers) in zip(places, pages, strict=True):
            if is_large:
                self._load((segment, each) for each in numbers)
            for index, (low, high, needle) in enumerate(wanted):
                for number in blocks[index]:
                    terms, postings, positions = _block(segment, number)
                    for at in range(bisect_left(terms, low), bisect_left(terms, high)):
                        if needle in terms[at]:
                            run = Run(segment, row, entry, postings[at], postings[at + 1], positions[at])
                            yield index, segments, terms[at], run
            self.check_time()

    def groups(self, wanted: Sequence[tuple[SegmentSet, Sequence[Run]]]) -> list[TermGroup]:
        """Reads what tells how often each row has some terms."""
        pages = [
            (run.segment, run.segment.summary_pages(run.start) if run.is_common else _posting_pages(run))
            for _, runs in wanted
            for run in runs
        ]
        self._held += sum(
            len(run.segment.rows["entries"]) // 3 if run.is_common else run.end - run.start
            for _, runs in wanted
            for run in runs
        )
        _check_size(self._held)
        self._load(pages)
        return [TermGroup(*each) for each in wanted]

    def postings(self, groups: Sequence[TermGroup], masks: Mapping[SegmentSet, Array]) -> list[list[Chosen]]:
        """Returns each group's postings of the marked entries."""
        documents = self.snapshot.documents
        steps = _wanted_steps(documents, masks[documents]) if any(group.has_common for group in groups) else {}
        stretches = [list(group.common_stretches(steps)) for group in groups]
        _check_size(self._held + sum(run.end - run.start for runs in stretches for run in runs))
        self._load((run.segment, _posting_pages(run)) for runs in stretches for run in runs)
        return [
            [
                Chosen(postings, np.flatnonzero(masks[group.segments].take(postings.entries)))
                for postings in (group.rare, PostingList(runs) if runs else None)
                if postings
            ]
            for group, runs in zip(groups, stretches, strict=True)
        ]

    def positions(self, wanted: Sequence[Chosen]) -> list[Array]:
        """Returns the positions of chosen postings, one posting after another."""
        per_page = PAGE_BYTES // POSITION.itemsize
        plans = []
        for chosen in wanted:
            starts, counts = chosen.postings.position_starts(chosen.indexes), chosen.counts.astype(np.intp)
            run, start = starts >> 40 << 40, starts & (2**40 - 1)
            # A posting is shorter than a page, so it lies in one or two.
            first_page, last_page = run | start // per_page, run | (start + counts - 1) // per_page
            pages = np.stack([first_page, last_page], axis=1).ravel()
            pages = pages[run_starts(pages)]
            at = np.searchsorted(pages, first_page) * per_page + start % per_page
            stream = Stream.POSITIONS << STREAM_BITS
            places = [(chosen.postings.runs[page >> 40].segment, stream + page % 2**40) for page in pages.tolist()]
            plans.append((places, at, counts))
        self._load((segment, (number,)) for places, _, _ in plans for segment, number in places)
        return [
            np.frombuffer(b"".join([s.pages[n].ljust(PAGE_BYTES) for s, n in places]), POSITION)[ranges(at, counts)]
            for places, at, counts in plans
        ]

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise StatementTimeout("the search ran out of time")

    def _load(self, wanted: Iterable[tuple[Segment, Iterable[int]]]) -> None:
        self.check_time()
        stored = [*self.snapshot.objects.segments[:-1], *self.snapshot.documents.segments]
        if sum([len(segment.pages) for segment in stored]) > CACHED_PAGES:
            for segment in stored:
                segment.pages.clear()
        store.load_pages(self._database, wanted)


def _wanted_steps(segments: SegmentSet, mask: Array) -> dict[Segment, Array]:
    """Returns, for each segment with marked entries, the points of a skip list between which those lie, in pairs."""
    steps = {}
    for segment, (first, end) in zip(segments.segments, pairwise(segments.entry_starts), strict=True):
        if len(entries := np.flatnonzero(mask[first:end])):
            steps[segment] = skip_ranges(entries, segment.entry_count)
    return steps


def _posting_pages(run: Run) -> range:
    return run.segment.posting_pages(run.start, run.end)


def _check_size(postings: int) -> None:
    if postings > MAX_POSTINGS:
        raise StatementTimeout("the query's words are too common")


@lru_cache(maxsize=CACHED_BLOCKS)
def _block(segment: Segment, number: int) -> tuple[list[str], memoryview, memoryview]:
    """Returns a block with its arrays as views, which give plain numbers several times as fast."""
    block: Block = segment.block(number)
    return block.terms, block.postings.data, block.positions.data
