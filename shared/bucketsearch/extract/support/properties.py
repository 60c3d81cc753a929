"""Reads a document's title, author, keywords and date from the XML in which packages keep them."""

from collections import defaultdict
from functools import partial

from bucketsearch.extract.builder import DocumentBuilder
from bucketsearch.extract.support.dates import parse_date
from bucketsearch.extract.support.xml_stream import Attributes, Closer, Handler, Opener, attribute

# By local name: Dublin Core's elements, and those that OOXML and OpenDocument add.
_ELEMENTS = frozenset(
    {"title", "creator", "initial-creator", "keywords", "keyword", "subject", "created", "creation-date", "date"}
)


class Properties(Handler):
    """Collects the text of each property element. The formats give the same names different meanings."""

    def __init__(self) -> None:
        self._values: dict[str, list[str]] = defaultdict(list)
        self._characters: list[str] | None = None

    def opener(self, name: str) -> Opener | None:
        return self._open if name in _ELEMENTS else super().opener(name)

    def closer(self, name: str) -> Closer | None:
        return partial(self._close, name) if name in _ELEMENTS else super().closer(name)

    def text(self, text: str) -> None:
        if self._characters is not None:
            self._characters.append(text)

    def values(self, name: str) -> list[str]:
        return self._values[name]

    def first(self, *names: str) -> str:
        """Returns the first value of the first of these elements that has one."""
        return next((value for name in names for value in self._values[name]), "")

    def apply_core(self, document: DocumentBuilder) -> None:
        """Sets the title and the fields from the core properties of OOXML, Visio or XPS."""
        document.title = self.first("title") or None
        document.set_field("author", self.first("creator"))
        document.set_field("keywords", self.first("keywords"))
        document.set_field("date", parse_date(self.first("created")))

    def _open(self, attributes: Attributes) -> None:
        # EPUB 2 may list the date of the last change before that of publication.
        self._characters = None if attribute(attributes, "event") == "modification" else []

    def _close(self, name: str) -> None:
        if value := "".join(self._characters or ()).strip():
            self._values[name].append(value)
        self._characters = None
