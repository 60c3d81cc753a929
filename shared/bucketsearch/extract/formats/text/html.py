"""HTML: the text that a browser shows. A block breaks the line and an inline element does not."""

import binascii
import re
from collections import Counter
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode

from bucketsearch.extract.builder import DocumentBuilder
from bucketsearch.extract.support.charset import codec_for, decode
from bucketsearch.extract.support.dates import parse_date
from bucketsearch.extract.support.typography import SUPERSCRIPT_END, SUPERSCRIPT_START, plain_text

_META_CHARSET = re.compile(
    rb"<meta\s[^<>]*?charset\s*=\s*[\"']?\s*([\w.:-]+)|<\?xml\s[^<>]*?encoding=[\"']([\w.:-]+)", re.I
)
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.S)
_DECLARATION_BYTES = 65_536
# XHTML may close these at once, which an HTML parser takes for the start of raw text that never ends.
_SELF_CLOSED_RAW = re.compile(r"<(?:script|style|title|textarea|iframe|noembed|noframes)(?:\s[^<>]*)?/>", re.I)
# The parser's time grows with the square of the depth, so the tags of a deeper page are made plain breaks first.
_MAX_DEPTH = 10_000
_NESTING_TAG = re.compile(r"<(/?)(?!(?:br|hr|img|input|meta|link|p|li|td|th|tr|option)[\s/>])([a-z][^\s<>/]*)", re.I)
_TAG = re.compile(r"""</?([a-z][^\s<>/]*+)(?:[^<>"']++|"[^<"]*+"|'[^<']*+'|["'])*+>""", re.I)

# The parser keeps a template's content out of the tree. Under another name it stays, which a shadow root needs.
_TEMPLATE_TAG = re.compile(r"<(/?)template(?=[\s/>])", re.I)
_SHADOW_ROOT = re.compile(r"<template\s[^<>]*?shadowroot", re.I)
_OPEN_TEMPLATE = "x-open-template"
_SHADOW_ATTRIBUTES = {"shadowrootmode", "shadowroot"}
# What a page costs to read, with a node for each tag and attribute. The rest of the memory is for the file itself.
_BYTES_PER_CHARACTER, _BYTES_PER_NODE, _SHARE_OF_MEMORY = 6, 256, 0.5
_MEASURED_CHARACTERS = 65_536
# Each level of frames is parsed again.
_MAX_FRAME_DEPTH = 16

# By field, the names of the `meta` elements that give it, the best first.
_META_NAMES = {
    "subject": ("dc.title", "dcterms.title", "og:title"),
    "author": ("author", "dc.creator", "dcterms.creator", "citation_author"),
    "keywords": ("keywords", "dc.subject", "dcterms.subject", "article:tag"),
    "date": (
        "dcterms.created", "created", "article:published_time", "datepublished", "dcterms.issued", "dc.date.issued",
        "dc.date", "dcterms.date", "date", "citation_publication_date", "citation_date",
    ),
}  # fmt: skip

_HIDDEN = frozenset({"script", "style", "template", "iframe", "noembed", "rp", "annotation", "metadata", "xml"})
_PREFORMATTED = frozenset({"pre", "textarea", "listing", "xmp", "plaintext"})
_BLOCKS = """
    address article aside blockquote br caption center dd desc details dialog dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noscript ol optgroup option p section
    summary table text title tr ul
"""
_SEPARATORS = (
    dict.fromkeys([*_BLOCKS.split(), *_PREFORMATTED, _OPEN_TEMPLATE], "\n")
    | dict.fromkeys(("td", "th"), "\t")
    | dict.fromkeys(("area", "button", "img", "input", "label", "select", "svg", "mi", "mn", "mo"), " ")
)
_WITH_TEXT_IN_ATTRIBUTES = ("img", "area", "input", "meta")
_UNSEEN_INPUTS = ("hidden", "password", "checkbox", "radio", "file")
_BLANKS = re.compile(r"[\n\r\t\f]")
_EMPTY_LINES = re.compile(r"\n[ \t\n]*\n")


def read(data: bytes, document: DocumentBuilder) -> None:
    declared = None if document.charset else declared_charset(data)
    page = _parse(within_memory(decode(data, document, declared), document))
    titles = (title for title in page.css("title") if title.parent and title.parent.tag in ("head", "body"))
    document.title = next((title.text() for title in titles), None)
    _set_fields(page, document)
    document.add(_text(page))
    for number, picture in enumerate(page.css('img[src^="data:image/"]'), 1):
        with suppress(ValueError):
            content = binascii.a2b_base64((picture.attributes["src"] or "").partition(";base64,")[2])
            document.embed_picture(f"picture{number}", content)


def html_text(markup: str) -> str:
    return _text(_parse(markup))


def within_memory(markup: str, document: DocumentBuilder) -> str:
    """Returns as much of a page as can be parsed in the reader's memory. A cut marks the file as truncated."""
    room = document.limits.max_reader_memory_bytes * _SHARE_OF_MEMORY
    for start in range(0, len(markup), _MEASURED_CHARACTERS):
        piece = markup[start : start + _MEASURED_CHARACTERS]
        room -= _BYTES_PER_CHARACTER * len(piece) + _BYTES_PER_NODE * (piece.count("<") + piece.count("="))
        if room < 0:
            document.truncate("max_reader_memory_bytes")
            return markup[:start]
    return markup


def declared_charset(data: bytes) -> str | None:
    declarations = _META_CHARSET.finditer(_COMMENT.sub(b"", data[:_DECLARATION_BYTES]))
    return next(filter(codec_for, ((found[1] or found[2]).decode() for found in declarations)), None)


def _set_fields(page: LexborHTMLParser, document: DocumentBuilder) -> None:
    contents: dict[str, list[str]] = {}
    for meta in (element.attributes for element in page.css("meta[content]")):
        name = meta.get("name") or meta.get("property") or meta.get("itemprop") or ""
        if content := (meta["content"] or "").strip():
            contents.setdefault(name.lower(), []).append(content)
    values = {field: [contents[name] for name in names if name in contents] for field, names in _META_NAMES.items()}
    document.title = document.title or next((titles[0] for titles in values["subject"]), None)
    document.set_field("author", next(map("; ".join, values["author"]), None))
    document.set_field("keywords", next(map(", ".join, values["keywords"]), None))
    document.set_field("date", next(filter(None, (parse_date(v[0].replace("/", "-")) for v in values["date"])), None))


def _parse(markup: str) -> LexborHTMLParser:
    markup = _SELF_CLOSED_RAW.sub("", markup)
    if _SHADOW_ROOT.search(markup):
        markup = _TEMPLATE_TAG.sub(rf"<\1{_OPEN_TEMPLATE}", markup)
    if markup.count("<") > _MAX_DEPTH and _depth(markup) > _MAX_DEPTH:
        markup = _TAG.sub(_flattened, markup)
    return LexborHTMLParser(markup)


def _depth(markup: str) -> int:
    """Estimates the deepest nesting, erring on the high side."""
    open_tags: Counter[str] = Counter()
    depth = deepest = 0
    for closing, name in _NESTING_TAG.findall(markup):
        if not closing or open_tags[name]:
            step = -1 if closing else 1
            open_tags[name] += step
            depth += step
            deepest = max(deepest, depth)
    return deepest


def _flattened(tag: re.Match[str]) -> str:
    name = tag[1].lower()
    if name in _HIDDEN or name in ("title", *_WITH_TEXT_IN_ATTRIBUTES):
        return tag[0]
    separator = _SEPARATORS.get(name, "")
    return "<br>" if separator == "\n" else separator


def _text(page: LexborHTMLParser, frame_depth: int = 0) -> str:
    """Returns the page's text, and after it the readings printed above its words (furigana)."""
    pieces: list[str] = []
    readings: list[str] = []
    # The open elements, each with its tag. A loop and not recursion, since pages nest thousands deep.
    ancestors: list[tuple[LexborNode, str]] = []
    preformatted = 0
    node = page.root
    while node is not None or ancestors:
        if node is None:
            node, tag = ancestors.pop()
            preformatted -= tag in _PREFORMATTED
            pieces.append(SUPERSCRIPT_END if tag == "sup" else _SEPARATORS.get(tag, ""))
            if tag == "ruby":
                readings.append(" ")
        elif (tag := node.tag or "") == "-text":
            text = node.text_content or ""
            pieces.append(text if preformatted else _BLANKS.sub(" ", text))
        elif tag == "rt":
            readings.append(node.text())
        elif tag == "iframe":
            if (markup := node.attributes.get("srcdoc")) and frame_depth < _MAX_FRAME_DEPTH:
                pieces += "\n", _text(_parse(markup), frame_depth + 1), "\n"
        elif tag not in _HIDDEN and (tag != _OPEN_TEMPLATE or node.attributes.keys() & _SHADOW_ATTRIBUTES):
            pieces.append(SUPERSCRIPT_START if tag == "sup" else _SEPARATORS.get(tag, ""))
            if tag in _WITH_TEXT_IN_ATTRIBUTES:
                pieces.append(_attribute_text(tag, node.attributes))
            preformatted += tag in _PREFORMATTED
            ancestors.append((node, tag))
            node = node.first_child
            continue
        node = node.next
    if readings:
        pieces += "\n", *readings
    return _EMPTY_LINES.sub("\n", plain_text("".join(pieces)))


def _attribute_text(tag: str, attributes: dict[str, str | None]) -> str:
    if tag == "meta":
        is_summary = (attributes.get("name") or "").lower() in ("description", "keywords", "author")
        return f"\n{attributes.get('content') or ''}\n" if is_summary else ""
    if tag == "input" and (attributes.get("type") or "").lower() in _UNSEEN_INPUTS:
        return ""
    return attributes.get("alt") or attributes.get("value") or attributes.get("placeholder") or ""
