"""Gathers the text of a streamed XML part into lines, and hands it to the document in pieces."""

from bisect import bisect
from itertools import accumulate

from bucketsearch.extract.builder import PIECE_CHARACTERS, DocumentBuilder
from bucketsearch.extract.support.typography import plain_text
from bucketsearch.extract.support.xml_stream import Handler, Source, parse, parse_leniently
from bucketsearch.model.document import Location


class Flow(Handler):
    """What interrupts a line, such as a text box or a footnote, is put after it, so that the sentence stays whole."""

    def __init__(self, document: DocumentBuilder, location: Location) -> None:
        self.document = document
        self.location = location
        self.pieces: list[str] = []
        self.asides: list[str] = []
        self.interrupted: list[list[str]] = []

    def read(self, source: Source, *, allow_doctype: bool = False) -> None:
        parse(source, self, self.document, allow_doctype=allow_doctype)
        self.finish()

    def read_leniently(self, source: Source, *, allow_doctype: bool = False) -> None:
        parse_leniently(source, self, self.document, self.location, allow_doctype=allow_doctype)
        self.finish()

    def open_aside(self) -> None:
        self.interrupted.append(self.pieces)
        self.pieces = []

    def close_aside(self) -> None:
        if self.interrupted:
            if self.pieces:
                self.asides += *self.pieces, "\n"
            self.pieces = self.interrupted.pop()

    def take_aside(self) -> str:
        """Closes an aside, and returns its text in place of keeping it."""
        text, self.pieces = "".join(self.pieces), self.interrupted.pop()
        return text

    def break_line(self) -> None:
        self.pieces.append("\n")
        if self.asides and not self.interrupted:
            self.pieces += self.asides
            self.asides.clear()

    def break_cell(self) -> None:
        """Keeps a table's row on one line."""
        if self.pieces and self.pieces[-1] == "\n":
            self.pieces[-1] = "\t"

    def flush(self) -> None:
        limit = self.document.limits.max_text_bytes
        if sum(map(len, self.asides)) > PIECE_CHARACTERS:
            self._add("".join(self.asides))
            self.asides.clear()
        # Many cells may share one long string, so the pieces can add up to far more than was parsed.
        while (size := sum(map(len, self.pieces))) > limit:
            count = bisect(list(accumulate(map(len, self.pieces))), limit) + 1
            self._add("".join(self.pieces[:count]))
            del self.pieces[:count]
        if size > PIECE_CHARACTERS and not self.interrupted:
            lines, _, unfinished = "".join(self.pieces).rpartition("\n")
            self.pieces[:] = [unfinished]
            self._add(lines)

    def finish(self) -> None:
        """Adds all that is left, also of a part that broke off."""
        while self.interrupted:
            self.close_aside()
        self.break_line()
        self.flush()
        self._add("".join(self.pieces))
        self.pieces.clear()

    def _add(self, text: str) -> None:
        self.document.add_long(plain_text(text), **self.location)
