"""Embedded OLE objects ([MS-OLEDS]): a document kept as a folder, or any file in a wrapper."""

import struct
from typing import Unpack

from bucketsearch.extract.builder import DocumentBuilder, Unreadable
from bucketsearch.extract.formats.ole.code_pages import WESTERN, utf16
from bucketsearch.extract.formats.ole.packing import Tree, pack
from bucketsearch.extract.support.compound import SIGNATURE, CompoundFile, Storage
from bucketsearch.extract.support.damage import Damaged, warn_on_damage
from bucketsearch.extract.support.ole_wrappers import CONTENTS_STARTS, FILE_STREAMS, NATIVE
from bucketsearch.model.document import Location

# The stream that marks each kind of document, and that kind's extension.
_DOCUMENTS = {
    "worddocument": "doc",
    "workbook": "xls",
    "book": "xls",
    "powerpoint document": "ppt",
    "__properties_version1.0": "msg",
    "encryptedpackage": "bin",
}
_PACKAGER_MARK = b"\x02\x00"
_HOLDS_A_FILE = 3
# Four levels of messages attached to messages need eight.
_MAX_FOLDER_DEPTH = 64


def embed_object(storage: Storage, name: str, document: DocumentBuilder, **location: Unpack[Location]) -> None:
    """Reads the file in an OLE object. `name` has no extension. An equation, a control or a bitmap gives nothing."""
    with warn_on_damage(document, **location):
        if extension := next((_DOCUMENTS[stream] for stream in _DOCUMENTS if stream in storage.streams), None):
            embed_packed(as_tree(storage), f"{name}.{extension}", document, **location)
        elif stream := next((stream for stream in FILE_STREAMS if stream in storage.streams), None):
            document.embed(name, storage.read(stream), **location)
        elif (contents := storage.read("contents")).startswith(CONTENTS_STARTS):
            document.embed(name, contents, **location)
        else:
            embed_native(storage.read(NATIVE)[4:], name, document, **location)


def embed_native(data: bytes, name: str, document: DocumentBuilder, **location: Unpack[Location]) -> None:
    """Reads an object that is stored as its own program saved it."""
    if data.startswith(SIGNATURE):
        try:
            root = CompoundFile(data).root
        except Unreadable:
            raise Damaged from None
        # A wrapper around a wrapper goes the long way, where the depth is counted.
        if root.read(NATIVE).startswith(SIGNATURE, 4):
            document.embed(name, data, **location)
        else:
            embed_object(root, name, document, **location)
    elif data.startswith(CONTENTS_STARTS):
        document.embed(name, data, **location)
    elif data.startswith(_PACKAGER_MARK) and (packaged := _unpackage(data)):
        document.embed(packaged[0] or name, packaged[1], **location)


def embed_packed(tree: Tree, name: str, document: DocumentBuilder, **location: Unpack[Location]) -> None:
    data = pack(tree)
    try:
        document.count_entries(1)
        document.count_inflated(len(data))
    except Unreadable as refusal:
        document.warn_about_member(name, refusal.reason)
    else:
        document.embed(name, data, **location)


def as_tree(storage: Storage, depth: int = 0) -> Tree:
    if depth > _MAX_FOLDER_DEPTH:
        raise Damaged
    folders = {name: as_tree(folder, depth + 1) for name, folder in storage.storages.items()}
    return {**{name: storage.read(name) for name in storage.streams}, **folders}


def _unpackage(data: bytes) -> tuple[str, bytes] | None:
    """Returns the name and the bytes of a file that was dropped into a document. None for a link to a file."""
    label, _, rest = data[len(_PACKAGER_MARK) :].partition(b"\0")
    rest = rest.partition(b"\0")[2]
    if int.from_bytes(rest[2:4], "little") != _HOLDS_A_FILE:
        return None
    (path_size,) = struct.unpack_from("<I", rest, 4)
    (size,) = struct.unpack_from("<I", rest, 8 + path_size)
    start = 12 + path_size
    name = label.decode(WESTERN, "replace")
    # Newer writers repeat the path after the file, in Unicode.
    if len(after := rest[start + size :]) > 4:
        name = utf16(after[4 : 4 + 2 * int.from_bytes(after[:4], "little")]) or name
    return name.rpartition("\\")[2], rest[start : start + size]
