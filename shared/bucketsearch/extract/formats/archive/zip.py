"""ZIP: each member is read as what it is."""

import struct
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from bucketsearch.extract.builder import DocumentBuilder, Unreadable
from bucketsearch.extract.formats.archive.members import Members, decode_names, is_clutter, unix_time, windows_time
from bucketsearch.extract.support.decompress import CHUNK_BYTES, decompress_zip_member
from bucketsearch.extract.support.package import (
    ENCRYPTED_FLAG,
    LOCAL_HEADER,
    LOCAL_SIGNATURE,
    UTF8_NAME_FLAG,
    Archive,
    is_encrypted,
)
from bucketsearch.model.verdict import Reason

_UNICODE_PATH_FIELD, _UNIX_TIME_FIELD, _NTFS_FIELD = 0x7075, 0x5455, 0x000A
# The earliest day that a ZIP can record, which writers use for none.
_NO_DATE = (1980, 1, 1)


def read(data: bytes, document: DocumentBuilder) -> None:
    members = Members(document)
    try:
        archive = Archive(data, document)
    except Unreadable as fault:
        if fault.reason is not Reason.ARCHIVE_INVALID:
            raise
        document.record_fault(fault.reason)
        _read_without_directory(data, members, document)
    else:
        named = zip(_names(archive.members, document), archive.members, strict=True)
        wanted = [(name, member) for name, member in named if not is_clutter(name)]
        # A bomb says what it is, unless it lies, and then `Archive` stops it.
        document.expect_inflated(sum(member.file_size for _, member in wanted if not is_encrypted(member)))
        for name, member in wanted:
            members.read(name, archive.stream_member(member), _modified(member))
    members.finish()


def _names(members: list[zipfile.ZipInfo], document: DocumentBuilder) -> list[str]:
    """Returns the members' names.

    Those without the UTF-8 flag are in the code page of the writer's system, which is guessed from all of them
    together.
    """
    names = [_unicode_path(member) or member.filename for member in members]
    unflagged = {
        index: member.orig_filename.encode("cp437").replace(b"\n", b" ")
        for index, member in enumerate(members)
        if not (member.flag_bits & UTF8_NAME_FLAG or member.orig_filename.isascii() or _unicode_path(member))
    }
    if unflagged:
        decoded = decode_names(b"\n".join(unflagged.values()), "cp850", document).split("\n")
        for index, name in zip(unflagged, decoded, strict=False):
            names[index] = name
    return [name.replace("\\", "/") for name in names]


def _unicode_path(member: zipfile.ZipInfo) -> str:
    """Returns the name that Info-ZIP and WinRAR give again as UTF-8, after a version byte and a checksum."""
    return _extra_field(member, _UNICODE_PATH_FIELD)[5:].decode(errors="replace")


def _modified(member: zipfile.ZipInfo) -> datetime | None:
    """Returns the last change. The standard field is in the writer's time zone, so those in UTC come first."""
    unix, ntfs = _extra_field(member, _UNIX_TIME_FIELD), _extra_field(member, _NTFS_FIELD)
    if len(unix) >= 5 and unix[0] & 1:
        return unix_time(int.from_bytes(unix[1:5], "little"))
    if len(ntfs) >= 16:
        return windows_time(int.from_bytes(ntfs[8:16], "little"))
    try:
        return None if member.date_time[:3] == _NO_DATE else datetime(*member.date_time)
    except ValueError:
        return None


def _extra_field(member: zipfile.ZipInfo, wanted: int) -> bytes:
    position = 0
    while position + 4 <= len(member.extra):
        field, size = struct.unpack_from("<HH", member.extra, position)
        if field == wanted:
            return member.extra[position + 4 : position + 4 + size]
        position += 4 + size
    return b""


def _read_without_directory(data: bytes, members: Members, document: DocumentBuilder) -> None:
    """Reads the members by their own headers. The directory comes last, so a file that is cut short has lost it."""
    position = data.find(LOCAL_SIGNATURE)
    while 0 <= position <= len(data) - LOCAL_HEADER.size:
        document.count_entries(1)
        _, flags, method, stored_size, size, name_length, extra_length = LOCAL_HEADER.unpack_from(data, position)
        name_start = position + LOCAL_HEADER.size
        name = decode_names(data[name_start : name_start + name_length], "cp850", document)
        body = _Body(data, name_start + name_length + extra_length, document)
        if not name.endswith("/") and not is_clutter(name):
            chunks = body.chunks(flags, method, stored_size, size)
            members.read(name, chunks, None)
            # The next header is found only by unpacking all of this member, needed or not.
            with suppress(Unreadable):
                deque(chunks, maxlen=0)
        position = data.find(LOCAL_SIGNATURE, body.position)


class _Body:
    """A member's bytes. `position` moves past them as they are read, since a header need not give their length."""

    def __init__(self, data: bytes, position: int, document: DocumentBuilder) -> None:
        self._data = data
        self._document = document
        self.position = position

    def chunks(self, flags: int, method: int, stored_size: int, size: int) -> Iterator[bytes]:
        if flags & ENCRYPTED_FLAG:
            raise Unreadable(Reason.ENCRYPTED)
        if method == zipfile.ZIP_DEFLATED:
            yield from self._inflated()
        elif self.position + stored_size <= len(self._data):
            stored = memoryview(self._data)[self.position : self.position + stored_size]
            self.position += stored_size
            for chunk in decompress_zip_member(method, stored, size):
                self._document.count_inflated(len(chunk))
                yield chunk
        else:
            raise Unreadable(Reason.ARCHIVE_INVALID)

    def _inflated(self) -> Iterator[bytes]:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        while not inflater.eof:
            stored = self._data[self.position : self.position + 65_536]
            try:
                chunk = inflater.decompress(stored, CHUNK_BYTES)
            except zlib.error:
                raise Unreadable(Reason.ARCHIVE_INVALID) from None
            if not (stored or chunk):
                raise Unreadable(Reason.ARCHIVE_INVALID)
            self.position += len(stored) - len(inflater.unused_data if inflater.eof else inflater.unconsumed_tail)
            self._document.count_inflated(len(chunk))
            yield chunk
