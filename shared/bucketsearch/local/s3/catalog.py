"""The list of buckets and objects, in SQLite. It holds no object's bytes."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from bucketsearch.database.queries import load_queries

SQL = load_queries(__file__)
PAGE_ROWS = 100


class StoredObject(NamedTuple):
    bucket: str
    key: str
    size: int
    modified: int  # in seconds since 1970
    etag: str
    path: str
    # What the uploader set, by lower-case header name: content type, user metadata, storage class and the like.
    headers: Mapping[str, str]
    # Changes whenever a folder's file does. None for an upload.
    fingerprint: str | None = None

    @property
    def in_folder(self) -> bool:
        return self.fingerprint is not None


class Catalog:
    """Reads and writes the catalog. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._connection.executescript(SQL["schema"])

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits the block's changes together, and keeps other threads out meanwhile."""
        with self._lock, self._connection:
            self._connection.execute("BEGIN")
            yield

    def buckets(self) -> list[str]:
        return [name for (name,) in self._run("buckets")]

    def add_bucket(self, name: str) -> None:
        self._run("add_bucket", name)

    def delete_bucket(self, name: str) -> None:
        self._run("delete_bucket", name)

    def get(self, bucket: str, key: str) -> StoredObject | None:
        return next(map(_from_row, self._run("get", bucket, key)), None)

    def objects_from(self, bucket: str, first_key: str) -> Iterator[StoredObject]:
        """Yields the objects in key order, from `first_key` on."""
        while rows := self._run("page", bucket, first_key, PAGE_ROWS):
            yield from map(_from_row, rows)
            first_key = rows[-1][1] + "\0"

    def put(self, stored: StoredObject) -> None:
        self._run("put", *stored[:5], os.fsencode(stored.path), json.dumps(stored.headers), stored.fingerprint)

    def delete(self, bucket: str, key: str) -> None:
        self._run("delete", bucket, key)

    def fingerprints(self) -> dict[str, str]:
        return dict(self._run("fingerprints"))

    def device(self, folder: Path) -> int | None:
        return next((int(device) for (device,) in self._run("device", bytes(folder))), None)

    def set_device(self, folder: Path, device: int) -> None:
        self._run("set_device", bytes(folder), str(device))  # it may not fit a signed integer

    def _run(self, query: str, *parameters: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(SQL[query], parameters).fetchall()


def _from_row(row: Any) -> StoredObject:
    bucket, key, size, modified, etag, path, headers, fingerprint = row
    return StoredObject(bucket, key, size, modified, etag, os.fsdecode(path), json.loads(headers), fingerprint)
