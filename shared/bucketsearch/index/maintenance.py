"""Keeps the index compact: seals logged objects, merges small segments, and purges what was deleted.

Each step is one transaction that changes no search's result, so any worker may do it and may die at any point.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bucketsearch import analysis
from bucketsearch.database.connection import Database
from bucketsearch.database.queries import array_literal, load_queries
from bucketsearch.index import objects, store
from bucketsearch.index.arrays import Array, Table, ranges, stacked, starts_of
from bucketsearch.index.merge import merged_postings
from bucketsearch.index.segment import NARROW_ENTRIES, Segment, SegmentWriter
from bucketsearch.index.store import Kind

SQL = load_queries(__file__)
# Every search analyses the logged objects, so they are sealed once there are this many changes.
SEAL_AT = 100
SEAL_AT_MOST = 10_000
# This many segments of one level are merged. Each level's are this many times the size of the one below.
FANOUT = 8
LOWEST_LEVEL_BYTES = 32 * 1024
# No merge makes a larger segment, which bounds its time.
MAX_MERGED_BYTES = 256 * 1024 * 1024
# A caller starts no further step with less time than this.
STEP_SECONDS = 120


class _Listed(NamedTuple):
    id: int
    kind: str
    entries: int
    bytes: int
    analysis: int
    is_newer_than_walk: bool


def compact(database: Database, fallback_language: str) -> Iterator[None]:
    """Seals and merges whatever is due. Yields after each step, so that the caller can stop."""
    while seal_if_due(database, fallback_language):
        yield
    passed_over: set[int] = set()
    while due := _next_merge([each for each in _listed(database) if each.id not in passed_over]):
        if _rewrite(database, due):
            yield
        else:
            passed_over.update(each.id for each in due)


def purge(database: Database, fallback_language: str) -> Iterator[None]:
    """Rewrites every segment that holds words of a deleted or replaced file. Yields after each."""
    while seal(database, fallback_language):
        yield
    # The second round drops the rows of deleted objects, which the first leaves with nothing to outdate.
    for kind in (Kind.DOCUMENTS, Kind.OBJECTS, Kind.OBJECTS):
        for listed, is_kept in _with_dead_rows(database, kind):
            if _rewrite(database, [listed], is_kept):
                yield


def reseal_outdated(database: Database, fallback_language: str) -> Iterator[None]:
    """Indexes again the objects that an older analysis sealed. Yields after each segment."""
    for listed in _listed(database):
        if listed.kind == Kind.OBJECTS and listed.analysis < analysis.VERSION:
            with database.transaction():
                if not database.run(SQL["lock_segments"], ids=array_literal([listed.id])):
                    continue
                [segment] = store.open_segments(database, [listed.id])
                database.run(SQL["log_changes"], ids=array_literal(segment.rows["id"].tolist()))
                store.drop(database, [listed.id])
            while seal(database, fallback_language):
                pass
            yield


def seal_if_due(database: Database, fallback_language: str) -> bool:
    return database.value(SQL["count_changes"], limit=SEAL_AT) == SEAL_AT and seal(database, fallback_language)


def seal(database: Database, fallback_language: str) -> bool:
    """Moves logged objects into a segment. Returns False if there are none, or another worker is doing so."""
    with database.transaction():
        # One at a time, so that a higher revision is always a later look at the ledger.
        if not database.value(SQL["may_seal"]) or not (logged := objects.logged_objects(database, SEAL_AT_MOST)):
            return False
        id = store.new_id(database)
        writer = objects.write_segment(logged, id, fallback_language)
        store.write_pages(database, id, writer.pages)
        store.publish(database, id, Kind.OBJECTS, len(logged), writer.size, analysis.VERSION)
        database.run(SQL["forget_changes"], ids=array_literal(id for each in logged for id in each.change_ids))
        return True


def _listed(database: Database) -> list[_Listed]:
    return list(map(_Listed._make, database.value(SQL["segments"]) or ()))


def _next_merge(segments: Sequence[_Listed]) -> list[_Listed]:
    """Chooses segments of one level, the lowest first: as many as the fanout, or as many as fit in one."""
    levels = defaultdict(list)
    for each in segments:
        if each.bytes <= MAX_MERGED_BYTES // 2 and each.entries <= NARROW_ENTRIES // 2:
            level = max(math.ceil(math.log(each.bytes / LOWEST_LEVEL_BYTES, FANOUT)), 0)
            levels[level, each.kind, each.analysis].append(each)
    for _, level_segments in sorted(levels.items()):
        size = entries = 0
        for number, each in enumerate(level_segments):
            size, entries = size + each.bytes, entries + each.entries
            if size > MAX_MERGED_BYTES or entries > NARROW_ENTRIES:
                return level_segments[:number]
        if len(level_segments) >= FANOUT:
            return level_segments[: FANOUT**2]
    return []


def _with_dead_rows(database: Database, kind: Kind) -> list[tuple[_Listed, Array]]:
    """Returns the segments of a kind that have dead rows, each with a mask of the rows to keep."""
    with database.snapshot():
        listed = [each for each in _listed(database) if each.kind == kind]
        if kind is Kind.DOCUMENTS:
            # Otherwise a purge that takes several invocations might never end while files are being deleted.
            listed = [each for each in listed if not each.is_newer_than_walk]
        # One at a time, and without its strings, to bound the memory.
        tables = [
            {name: column for name, column in segment.rows.items() if column.dtype != object}
            for each in listed
            for segment in store.open_segments(database, [each.id])
        ]
        if kind is Kind.DOCUMENTS or not tables:
            masks = [_has_content(database, table) for table in tables]
        else:
            rows = stacked(tables)
            _, object_, rows_of_object = np.unique(rows["id"], return_inverse=True, return_counts=True)
            is_spent = rows["is_deleted"] & (rows_of_object[object_] == 1)
            is_kept = objects.is_latest(rows["id"], rows["revision"]) & ~is_spent
            masks = np.split(is_kept, starts_of([each.entries for each in listed])[1:-1])
    return [(each, mask) for each, mask in zip(listed, masks, strict=True) if not mask.all()]


def _has_content(database: Database, documents: Table) -> Array:
    gone = database.value(SQL["texts_gone"], ids=array_literal(np.unique(documents["text"]).tolist()))
    return ~np.isin(documents["text"], gone or [])


def _rewrite(database: Database, listed: Sequence[_Listed], is_kept: Array | None = None) -> bool:
    """Replaces segments by one, of the given rows or the live ones. Returns False if another worker has any of them."""
    ids, kind = [each.id for each in listed], Kind(listed[0].kind)
    with database.transaction():
        if len(database.run(SQL["lock_segments"], ids=array_literal(ids))) < len(ids):
            return False
        segments = store.open_segments(database, ids)
        rows = stacked([segment.rows for segment in segments])
        if kind is Kind.DOCUMENTS:
            kept = np.flatnonzero(_has_content(database, rows) if is_kept is None else is_kept)
        else:
            kept = np.flatnonzero(objects.is_latest(rows["id"], rows["revision"]) if is_kept is None else is_kept)
            kept = kept[np.argsort(rows["address"][kept], kind="stable")]
        if len(kept):
            _write_merged(database, segments, rows, kept, listed[0])
        store.drop(database, ids)
        return True


def _write_merged(database: Database, segments: list[Segment], rows: Table, kept: Array, like: _Listed) -> None:
    id = store.new_id(database)
    entries = ranges(starts_of(rows["entries"])[kept], rows["entries"][kept])
    row_of_entry = np.repeat(np.arange(len(kept)), rows["entries"][kept])
    writer = SegmentWriter(len(entries), row_of_entry if like.kind == Kind.DOCUMENTS else None)
    for postings in merged_postings(segments, entries, partial(store.load_pages, database)):
        writer.add(postings)
        if len(writer.pages) >= store.PAGES_PER_STATEMENT:
            store.write_pages(database, id, writer.pages)
            writer.pages.clear()
    entry_table = stacked([segment.entries for segment in segments])
    writer.finish(
        {name: column[kept] for name, column in rows.items()},
        {name: column[entries] for name, column in entry_table.items()},
    )
    store.write_pages(database, id, writer.pages)
    store.publish(database, id, Kind(like.kind), len(entries), writer.size, like.analysis)
