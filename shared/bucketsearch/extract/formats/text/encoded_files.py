"""Files that XML carries in base64, such as the attachments of an e-invoice."""

import binascii
import re
from html import unescape

from bucketsearch.extract.builder import DocumentBuilder
from bucketsearch.extract.detect.sniff import sniff
from bucketsearch.model.verdict import Reason

# The elements that hold an attachment in UBL, in the Cross Industry Invoice (ZUGFeRD, XRechnung) and in FatturaPA.
_ATTACHMENTS = frozenset({"EmbeddedDocumentBinaryObject", "AttachmentBinaryObject", "Attachment"})
# FatturaPA names the file in an element before it.
_NAME_ELEMENT = "NomeAttachment"
# In any other element only these count. The rest is mostly pictures, keys and signatures.
_DOCUMENT_TYPES = ("pdf", "zip", "ole", "rtf")
_LEAST_DOCUMENT_CHARACTERS = 120
_BASE64 = re.compile(r"\s*+(?:[A-Za-z0-9+/]++={0,2}+(?:[ \t]*+(?:[\r\n]|&#(?:1[03]|x0?[AaDd]);)\s*+)*+)++\s*+")
_LINE_END_REFERENCE = re.compile(r"&#\w+;")
_FILE_NAME = re.compile(r"""\bfile_?name\s*=\s*(["'])(.*?)\1""", re.I)
_MEDIA_TYPE = re.compile(r"""\b(?:mime|content)\w*\s*=\s*["']([\w.+-]+/[\w.+-]+)""", re.I)


class EncodedFiles:
    """Picks the files out of a document's elements, to be read after its own text."""

    def __init__(self) -> None:
        # Each one's name, media type and base64.
        self._files: list[tuple[str, str | None, str]] = []
        self._next_name = ""

    def take(self, element: str, attributes: str, content: str) -> bool:
        """Keeps an element's content if it is a file, and returns whether it was."""
        if element == _NAME_ELEMENT:
            self._next_name = content.strip()
        is_attachment = element in _ATTACHMENTS and bool(attributes or self._next_name)
        if not (is_attachment or len(content) >= _LEAST_DOCUMENT_CHARACTERS) or not _BASE64.fullmatch(content):
            return False
        name, media_type = _FILE_NAME.search(attributes), _MEDIA_TYPE.search(attributes)
        if not ((is_attachment and (name or media_type or self._next_name)) or _is_document(content)):
            return False
        file_name = unescape(name[2] if name else self._next_name) or "attachment"
        self._files.append((file_name, media_type[1] if media_type else None, content))
        self._next_name = ""
        return True

    def attach_to(self, document: DocumentBuilder) -> None:
        for name, media_type, encoded in self._files:
            document.count_entries(1)
            try:
                content = _decoded(encoded)
            except ValueError:
                document.warn_about_member(name, Reason.CORRUPT)
            else:
                document.attach(name, content, media_type)
        document.set_field("attachments", [name for name, _, _ in self._files])


def _decoded(encoded: str) -> bytes:
    # Some writers leave out the padding, and too much of it does no harm.
    return binascii.a2b_base64(_LINE_END_REFERENCE.sub("", encoded) + "==")


def _is_document(encoded: str) -> bool:
    start = re.match(r"\s*([A-Za-z0-9+/]{32})", encoded)
    return start is not None and sniff(_decoded(start[1]), None) in _DOCUMENT_TYPES
