"""Supernote Atelier sketches (.spd): an SQLite database of picture tiles. The layers' names are its only words."""

import sqlite3
from contextlib import closing

from bucketsearch.extract.builder import DocumentBuilder, Unreadable
from bucketsearch.extract.support.damage import warn_on_damage
from bucketsearch.extract.support.protobuf import Message
from bucketsearch.model.verdict import Reason

_LAYER_FIELD = 1
_NAME_FIELD = 2


def read(data: bytes, document: DocumentBuilder) -> None:
    document.reason_if_no_text = Reason.MEDIA
    listing = _layer_listing(data)
    with warn_on_damage(document):
        layers = Message(listing).children(_LAYER_FIELD)
        document.title = ", ".join(name for layer in layers for name in layer.texts(_NAME_FIELD))


def _layer_listing(data: bytes) -> bytes:
    image = bytearray(data)
    # The tablet marks the file as having a write-ahead log, which a database in memory cannot have.
    image[18:20] = b"\x01\x01"
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(image)
            database.execute("PRAGMA trusted_schema = OFF")
            # A view of that name could compute without end.
            is_table = database.execute(
                "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'config'"
            ).fetchone()
            if not is_table or database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise Unreadable(Reason.CORRUPT)
            row = database.execute("SELECT CAST(value AS BLOB) FROM config WHERE name = 'ls'").fetchone()
    except (sqlite3.Error, UnicodeError):
        raise Unreadable(Reason.CORRUPT) from None
    return (row and row[0]) or b""
