"""Lays out a sheet's cells as text: a line for each row, with tabs between its cells."""

import re

from bucketsearch.analysis.normalise import normalise
from bucketsearch.extract.builder import PIECE_CHARACTERS, DocumentBuilder
from bucketsearch.extract.support.typography import plain_text
from bucketsearch.model.document import Location

# Excel stops at 1,048,576 rows, and other writers at 16 times that.
MAX_ROWS = 1 << 24
# Up to this many empty rows are blank lines, so that a sparse sheet needs few parts. More start a new part.
MAX_BLANK_ROWS = 16
# A longer run of empty cells is shortened, or one far cell would cost 16,000 tabs in every row.
MAX_EMPTY_CELLS = 64
# No real row is this long, but thousands of cells may share one long string.
_MAX_ROW_CHARACTERS = 64 * PIECE_CHARACTERS

_BREAKS = re.compile("[\t\n\x85\u2028\u2029]+")
_DEFAULT_NAME = re.compile(
    r"(?:Sheet|Tabelle|Feuil|Feuille|Hoja|Foglio|Plan|Planilha|Folha|Blad|Ark|Arkusz|List|Taul|Лист|工作表) ?\d+"
)


class SheetWriter:
    """Adds a sheet to a document: its name, then its rows, then its notes.

    A part with rows has the number of its first row in its location, and each further line is the next row.
    Rows and columns are counted from 0 here, and from 1 in a location.
    """

    def __init__(self, document: DocumentBuilder, name: str, location: Location | None = None) -> None:
        self.document = document
        self.location = location or (Location(sheet=name) if name else Location())
        self.has_text = False
        self._name = name
        # The lines of the part that is being gathered.
        self._lines: list[str] = []
        self._first_row = 0
        self._size = 0
        # The row that is being gathered.
        self._row = -1
        self._cells: list[str] = []
        self._next_column = 0
        self._typed: list[str] = []
        self._widest = 0
        self._notes: dict[str, None] = {}

    def cell(self, row: int, column: int, text: str, typed: str = "") -> None:
        """Adds a cell as it is shown. `typed` is its value as a person would type it, where that differs."""
        if not text.isprintable() or "  " in text:
            text = _one_line(text)
        if not (text := text.strip()) and not typed:
            return
        if row != self._row or self._size > _MAX_ROW_CHARACTERS:
            self._end_row()
            self._row = row
        if column > self._next_column:
            self._cells += [""] * min(column - self._next_column, MAX_EMPTY_CELLS)
        self._cells.append(text)
        self._next_column = column + 1
        self._size += len(text) + 1
        if typed:
            self._typed.append(typed)

    def note(self, text: str) -> None:
        """Adds text that lies outside the cells, such as a header or a text box. Each is given once."""
        if text := text.strip():
            self._notes[text] = None

    def finish(self) -> None:
        """Adds all that is left. An empty sheet's name counts as text only if a person chose it."""
        self._end_row()
        self._end_part()
        if self._notes or not _DEFAULT_NAME.fullmatch(self._name):
            self._add_name()
        self.has_text |= bool(self._notes)
        self.document.add_long(plain_text("\n".join(self._notes)), **self.location)
        self._notes.clear()

    def _end_row(self) -> None:
        cells = self._cells
        if not cells:
            return
        self._widest = max(self._widest, len(cells))
        if self._typed:
            # After the last column, so that the typed forms stand under no heading.
            cells += [""] * min(self._widest - len(cells), MAX_EMPTY_CELLS)
            cells.append(_one_line(f"[{'; '.join(self._typed)}]"))
            self._typed.clear()
        blank_rows = self._row - self._first_row - len(self._lines)
        if not self._lines or not 0 <= blank_rows <= MAX_BLANK_ROWS:
            self._end_part()
            self._first_row = self._row
        elif blank_rows:
            self._lines += [""] * blank_rows
        self._lines.append("\t".join(cells))
        cells.clear()
        self._next_column = 0
        if self._size > PIECE_CHARACTERS:
            self._end_part()

    def _end_part(self) -> None:
        if self._lines:
            text = "\n".join(self._lines)
            self._lines.clear()
            self._size = 0
            self.has_text = True
            self._add_name()
            self.document.add_verbatim(text, **(self.location | Location(row=self._first_row + 1)))

    def _add_name(self) -> None:
        name, self._name = self._name, ""
        self.document.add(name, **self.location)


def _one_line(text: str) -> str:
    return _BREAKS.sub(" ", normalise(plain_text(text)))
