"""Reads the properties in a compound file's SummaryInformation stream ([MS-OLEPS])."""

import struct
from datetime import datetime

from bucketsearch.extract.builder import DocumentBuilder
from bucketsearch.extract.formats.ole.code_pages import WESTERN, of_code_page, utf16
from bucketsearch.extract.support.compound import Storage
from bucketsearch.extract.support.dates import from_filetime

_CODE_PAGE, _TITLE, _AUTHOR, _KEYWORDS, _CREATED = 1, 2, 4, 5, 12
_NARROW_STRING, _WIDE_STRING, _FILE_TIME = 0x1E, 0x1F, 0x40


def read_summary(root: Storage, document: DocumentBuilder) -> str:
    """Sets the document's title and fields, and returns the codec of the properties.

    A damaged property is left out, and costs none of the others.
    """
    values = _values(root.read("\x05summaryinformation"))
    codec = of_code_page(int.from_bytes(values.get(_CODE_PAGE, b"")[4:6], "little")) or WESTERN
    document.title = _string(values.get(_TITLE, b""), codec) or None
    document.set_field("author", _string(values.get(_AUTHOR, b""), codec))
    document.set_field("keywords", _string(values.get(_KEYWORDS, b""), codec))
    document.set_field("date", _time(values.get(_CREATED, b"")))
    return codec


def _values(data: bytes) -> dict[int, bytes]:
    """Returns the stream from the start of each wanted property on, by the property's number."""
    try:
        (section,) = struct.unpack_from("<I", data, 44)
        (count,) = struct.unpack_from("<I", data, section + 4)
        offsets = dict(struct.iter_unpack("<II", data[section + 8 : section + 8 + 8 * count]))
    except struct.error:
        return {}
    wanted = offsets.keys() & {_CODE_PAGE, _TITLE, _AUTHOR, _KEYWORDS, _CREATED}
    return {number: data[section + offsets[number] :] for number in wanted}


def _string(value: bytes, codec: str) -> str:
    kind, size = int.from_bytes(value[:2], "little"), int.from_bytes(value[4:8], "little")
    if kind == _NARROW_STRING:
        text = value[8 : 8 + size].decode(codec, "replace")
    else:
        text = utf16(value[8 : 8 + 2 * size]) if kind == _WIDE_STRING else ""
    return text.partition("\0")[0].strip()


def _time(value: bytes) -> datetime | None:
    is_time = int.from_bytes(value[:2], "little") == _FILE_TIME
    return from_filetime(int.from_bytes(value[4:12], "little")) if is_time else None
