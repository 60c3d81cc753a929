"""What becomes of binary records that are cut short or point nowhere."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

from bucketsearch.extract.builder import DocumentBuilder, Unreadable
from bucketsearch.extract.support.compound import ENCRYPTED_STREAMS, CompoundFile, Storage
from bucketsearch.model.document import Location
from bucketsearch.model.verdict import Reason


class Damaged(Exception):
    """The records contradict their format."""


DAMAGE_ERRORS = (Damaged, struct.error, IndexError, zlib.error)


@contextmanager
def warn_on_damage(document: DocumentBuilder, **location: Unpack[Location]) -> Iterator[None]:
    """Turns damage in the block into a warning, so that reading goes on after it."""
    try:
        yield
    except DAMAGE_ERRORS:
        document.warn(Reason.CORRUPT, **location)


@contextmanager
def warn_or_fail_on_damage(document: DocumentBuilder) -> Iterator[None]:
    """Turns damage in the block into a warning if the file gave some text, and fails the file if not."""
    findings = document.findings
    parts, warnings = len(findings.parts), len(findings.warnings)
    with warn_on_damage(document):
        yield
    own = [notice for notice in findings.warnings[warnings:] if _member(notice["location"]) == _member(document.origin)]
    if len(findings.parts) == parts and any(notice["code"] == Reason.CORRUPT for notice in own):
        del findings.warnings[warnings:]
        raise Unreadable(Reason.CORRUPT)


@contextmanager
def compound_file(data: bytes, document: DocumentBuilder) -> Iterator[Storage]:
    """Opens a compound file and gives its root folder. Damage is handled as by `warn_or_fail_on_damage`."""
    with warn_or_fail_on_damage(document):
        file = CompoundFile(data)
        if file.root.streams.keys() & ENCRYPTED_STREAMS:
            raise Unreadable(Reason.ENCRYPTED)
        yield file.root
        if file.damaged:
            raise Damaged


def _member(location: Location) -> list[str] | None:
    return location.get("member")
