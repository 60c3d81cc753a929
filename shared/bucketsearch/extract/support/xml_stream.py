"""Streams XML through handlers, with guards on entities, depth and the size of one token."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pyexpat import XML_PARAM_ENTITY_PARSING_NEVER, ExpatError, XMLParserType

from defusedxml.common import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser

from bucketsearch.extract.builder import DocumentBuilder, Unreadable
from bucketsearch.model.document import Location
from bucketsearch.model.verdict import Reason

Attributes = dict[str, str]
Opener = Callable[[Attributes], object]
Closer = Callable[[], object]
Source = bytes | Iterable[bytes]

_FEED_BYTES = 1024 * 1024
_WIDE_ENCODINGS = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["']([\w.-]+)""")
_PROLOG_WITH_DOCTYPE = re.compile(
    rb"""(?:\xef\xbb\xbf)? (?: \s | <\?.*?\?> | <!--.*?--> )*+
    <!DOCTYPE (?: [^\[>"'] | "[^"]*" | '[^']*' )*+
    (?: \[ (?: <!--.*?--> | <(?!!--) | [^\]"'<] | "[^"]*" | '[^']*' )*+ \] \s* )? >""",
    re.VERBOSE | re.DOTALL,
)


class Handler:
    """Receives elements by local name: define `start_NAME(attributes)` and `end_NAME()`, with `_` for `-`.

    `opener` and `closer` are asked once for each name, so an element that nobody wants costs almost nothing.
    """

    def opener(self, name: str) -> Opener | None:
        return getattr(self, "start_" + name.replace("-", "_"), None)

    def closer(self, name: str) -> Closer | None:
        return getattr(self, "end_" + name.replace("-", "_"), None)

    def text(self, text: str) -> None:
        """Receives character data, in one piece or several."""

    def flush(self) -> None:
        """Adds what has gathered to the document. It is called after each megabyte or so."""


def attribute(attributes: Attributes, name: str, default: str = "") -> str:
    """Returns an attribute's value by its local name."""
    if name in attributes:
        return attributes[name]
    suffix = ":" + name
    for qualified, value in attributes.items():
        if qualified.endswith(suffix) and not qualified.startswith("xmlns:"):
            return value
    return default


def parse(source: Source, handler: Handler, document: DocumentBuilder, *, allow_doctype: bool = False) -> None:
    """Streams XML through the handler. Raises `Unreadable` for a fault.

    A giant token ends the parse early, and marks the document as truncated. With `allow_doctype` the DOCTYPE is cut out
    unread, and an entity reads as a space unless HTML knows its name.
    """
    chunks = _as_utf8(iter([source] if isinstance(source, bytes) else source))
    try:
        if allow_doctype:
            chunks = chain([_without_doctype(next(chunks, b""))], chunks)
        _Parse(handler, document, allow_doctype).run(chunks)
    except DefusedXmlException:
        raise Unreadable(Reason.XML_DOCTYPE) from None
    except (ExpatError, UnicodeError):
        raise Unreadable(Reason.XML_INVALID) from None


def parse_leniently(
    source: Source, handler: Handler, document: DocumentBuilder, location: Location, *, allow_doctype: bool = False
) -> None:
    """Parses a part that the document can do without, such as a header or a chart. Bad XML in it is a warning."""
    with warn_on_bad_xml(document, location):
        parse(source, handler, document, allow_doctype=allow_doctype)


@contextmanager
def warn_on_bad_xml(document: DocumentBuilder, location: Location) -> Iterator[None]:
    """Turns bad XML in the block into a warning, so that reading goes on after it."""
    try:
        yield
    except Unreadable as fault:
        if fault.reason not in (Reason.XML_INVALID, Reason.XML_DOCTYPE):
            raise
        document.warn(fault.reason, **location)


def elements(
    source: Source, document: DocumentBuilder, *names: str, allow_doctype: bool = False
) -> list[tuple[str, Attributes]]:
    """Returns the local name and attributes of each element that has one of these names, in order."""
    found: list[tuple[str, Attributes]] = []

    def keep(name: str, attributes: Attributes) -> None:
        found.append((name, attributes))

    class Finder(Handler):
        def opener(self, name: str) -> Opener | None:
            return partial(keep, name) if name in names else None

    parse(source, Finder(), document, allow_doctype=allow_doctype)
    return found


def integer(text: str, default: int = 0) -> int:
    """Returns an attribute's value as a whole number, or the default: damage here is no reason to lose the text."""
    try:
        return int(text)
    except ValueError:
        return default


class _Parse:
    def __init__(self, handler: Handler, document: DocumentBuilder, allow_doctype: bool) -> None:
        self.handler = handler
        self.document = document
        self.open_tags: list[Attributes] = []
        # Whether any token ended in the bytes last fed.
        self.advanced = False
        self.longest_name = 0

        # The SAX layer above the guarded parser would cost three times the parse itself.
        guarded = DefusedExpatParser(forbid_dtd=not allow_doctype)
        guarded.reset()
        self.parser: XMLParserType = guarded._parser
        guarded._parser = None
        self.parser.SetParamEntityParsing(XML_PARAM_ENTITY_PARSING_NEVER)
        if hasattr(self.parser, "SetReparseDeferralEnabled"):
            # Deferring would make a long token look up to twice its length.
            self.parser.SetReparseDeferralEnabled(False)
        self.parser.buffer_text = True
        self.parser.CharacterDataHandler = handler.text
        self.parser.SkippedEntityHandler = lambda name, is_parameter: handler.text(_character_named(name))
        self.parser.CommentHandler = self.parser.ProcessingInstructionHandler = self._advance
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._element_handlers()

    def _advance(self, *token: str) -> None:
        self.advanced = True

    def _element_handlers(self) -> tuple[Callable[[str, Attributes], None], Callable[[str], None]]:
        """Returns the handlers of start and end tags: closures, since they run for every element of every part."""
        open_tags, max_depth = self.open_tags, self.document.limits.max_xml_depth
        openers: dict[str, Opener | None] = {}
        closers: dict[str, Closer | None] = {}

        def start(name: str, attributes: Attributes) -> None:
            self.advanced = True
            open_tags.append(attributes)
            if len(open_tags) > max_depth:
                raise self._past("max_xml_depth")
            try:
                opener = openers[name]
            except KeyError:
                self.longest_name = max(self.longest_name, len(name))
                local_name = name.rpartition(":")[2]
                opener = openers[name] = self.handler.opener(local_name)
                closers[name] = self.handler.closer(local_name)
            if opener is not None:
                opener(attributes)

        def end(name: str) -> None:
            open_tags.pop()
            closer = closers[name]
            if closer is not None:
                closer()

        return start, end

    def run(self, chunks: Iterator[bytes]) -> None:
        try:
            self._feed(chunks)
        finally:
            # The handlers refer back to this object: without this, the parser's buffers would wait for the collector.
            del self.parser

    def _feed(self, chunks: Iterator[bytes]) -> None:
        limit = self.document.limits.max_text_bytes
        # Sizes are checked between feeds, so a low limit needs small ones.
        step = min(_FEED_BYTES, max(64, limit // 16))
        # A root element's namespaces alone run to kilobytes, and a low limit on text must not refuse them.
        tag_limit = max(limit, 16 * 1024)
        fed = token_bytes = 0
        unfinished = b""
        self.parser.Parse("", False)  # A str fixes the encoding as UTF-8, whatever the declaration says.
        for piece in (chunk[start : start + step] for chunk in chunks for start in range(0, len(chunk), step)):
            self.advanced = False
            self.parser.Parse(piece, False)
            # The first two bytes of the token that the parser is in the middle of.
            start = self.parser.CurrentByteIndex - fed
            unfinished = piece[start : start + 2] if start >= 0 else (unfinished + piece[:2])[:2]
            fed += len(piece)
            token_bytes = 0 if self.advanced else token_bytes + len(piece)
            in_tag = unfinished.startswith(b"<") and unfinished not in (b"<!", b"<?")
            if fed > limit and self._held_by_open_tags() + (len(piece) - start if in_tag else 0) > tag_limit:
                raise self._past("max_text_bytes")
            self.handler.flush()
            if token_bytes > limit and not in_tag:
                self.document.truncate("max_text_bytes")
                return
        self.parser.Parse(b"", True)

    def _held_by_open_tags(self) -> int:
        held = sum(len(name) + len(value) for tag in self.open_tags for name, value in tag.items())
        return held + self.longest_name * len(self.open_tags)

    def _past(self, limit: str) -> Unreadable:
        self.document.met_limit(limit)
        return Unreadable(Reason.XML_INVALID)


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Converts the chunks to UTF-8, since expat knows no other multi-byte encodings than Unicode's."""
    head = next(chunks, b"")
    encoding = _WIDE_ENCODINGS.get(head[:2])
    if not encoding and (declared := _DECLARED_ENCODING.match(head)) and not declared[1].lower().startswith(b"utf"):
        encoding = declared[1].decode()
    if not encoding:
        yield from chain([head], chunks)
        return
    try:
        b"<".decode(encoding, "replace")  # Refuses the codecs that are not for text, such as zlib.
    except LookupError:
        raise Unreadable(Reason.XML_INVALID) from None
    for text in codecs.iterdecode(chain([head], chunks), encoding, "replace"):
        yield text.encode(errors="replace")


def _without_doctype(head: bytes) -> bytes:
    """Swaps the DOCTYPE for an external one, never fetched, which makes expat pass over unknown entities."""
    prolog = _PROLOG_WITH_DOCTYPE.match(head)
    return b'<!DOCTYPE _ SYSTEM "">' + head[prolog.end() :] if prolog else head


def _character_named(name: str) -> str:
    from html.entities import html5

    return html5.get(name + ";", " ")
