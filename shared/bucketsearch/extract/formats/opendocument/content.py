"""The XML of an OpenDocument file: its body and master pages, which a flat file holds in one part."""

import binascii
import re

from bucketsearch.extract.builder import DocumentBuilder
from bucketsearch.extract.formats.ooxml.number_formats import general
from bucketsearch.extract.support.flow import Flow
from bucketsearch.extract.support.sheet import MAX_ROWS, SheetWriter
from bucketsearch.extract.support.typography import plain_text, superscript
from bucketsearch.extract.support.xml_stream import Attributes, Closer, Opener, attribute, integer
from bucketsearch.model.document import Location
from bucketsearch.model.verdict import Reason

# Elements that may stand inside a paragraph, and whose text is not part of it.
_FLOATING = frozenset({
    "frame", "custom-shape", "g", "rect", "line", "polyline", "polygon", "regular-polygon", "path", "circle", "ellipse",
    "connector", "caption", "measure", "control", "annotation", "note", "footnote", "endnote", "text-box",
})  # fmt: skip
_PARAGRAPHS = frozenset({"p", "h", "ruby-text", "header-decl", "footer-decl", "date-time-decl"})
# Outside a paragraph these are lines of their own (alternative text, a comment's author). Inside, they are fields.
_LABELS = frozenset({"title", "desc", "creator"})
_FORMULA_TERMS = frozenset({"mi", "mn", "mo", "ms", "mtext"})
_FORM_CONTROLS = frozenset(
    {"text", "textarea", "formatted-text", "combobox", "button", "checkbox", "radio", "fixed-text"}
)
_HIDDEN = frozenset({"tracked-changes", "script", "scripts", "table-source", "error-message"})
_HEADERS = frozenset({"header", "footer", "header-left", "footer-left", "header-first", "footer-first"})
# On a master page these hold a stand-in, such as "???" or "<number>".
_PAGE_FIELDS = frozenset({"page-number", "page-count", "sheet-name"})
_PROMPTS = frozenset({"title", "subtitle", "outline", "notes", "page-number", "date-time"})
_RAISED = re.compile(r"super|[1-9]")
# A cell or a row that is repeated more often than this fills the sheet to its edge, and is read once.
_MAX_REPEATS = 32
_LINE_ENDS_AS_SPACES = str.maketrans("\r\n\t", "   ")


class Content(Flow):
    def __init__(self, document: DocumentBuilder, location: Location, *, embedded: bool = False) -> None:
        super().__init__(document, location)
        self.objects: list[tuple[str, Location]] = []
        # By path in the package, where each picture is first shown.
        self.pictures: dict[str, Location] = {}
        # What the outermost body is: text, spreadsheet, presentation or drawing. An object's own pages do not count.
        self.kind = "object" if embedded else ""
        self.pages = 0
        self.sheet_master = ""
        # For each open element that matters: whether its characters are text, whether it hides, whether it is aside.
        self.open: list[tuple[bool, bool, bool]] = []
        self.in_text = False
        self.hidden = False
        self.style = ""
        self.raised_styles: set[str] = set()
        self.spans_raised = [False]
        self.sheet: SheetWriter | None = None
        self.row = self.column = 0
        self.row_repeats = 1
        # The column, the text and the typed form of each cell in the sheet's current row.
        self.row_cells: list[tuple[int, str, str]] = []
        self.cells: list[tuple[Attributes, int]] = []
        self.written = 0
        self.other_forms: list[str] = []
        self.master: str | None = None
        self.masters: dict[str, str] = {}
        self.master_of_style: dict[str, str] = {}
        self.masters_used: dict[str, Location] = {}
        self.encoded_object: list[str] | None = None

    def opener(self, name: str) -> Opener | None:
        if name in _PARAGRAPHS:
            return lambda attributes: self._enter(is_text=True, is_aside=self.in_text)
        if name in _FLOATING:
            return self._open_floating
        if name in _LABELS:
            return lambda attributes: self._enter(is_text=True, is_aside=not self.in_text)
        if name in _FORMULA_TERMS:
            return lambda attributes: self._enter(is_text=True)
        if name in _HIDDEN:
            return lambda attributes: self._enter(hides=True)
        if name in _HEADERS:
            return lambda attributes: self._enter(self.in_text, hides=attribute(attributes, "display") == "false")
        if name in _PAGE_FIELDS:
            return lambda attributes: self._enter(self.in_text, hides=self.master is not None)
        if name in ("spreadsheet", "presentation", "drawing"):
            return lambda attributes: self._open_body(name)
        return self._open_control if name in _FORM_CONTROLS else super().opener(name)

    def closer(self, name: str) -> Closer | None:
        if name in _PARAGRAPHS:
            return self._close_paragraph
        if name in _FORMULA_TERMS:
            return self._close_term
        if any(name in names for names in (_FLOATING, _LABELS, _HIDDEN, _HEADERS, _PAGE_FIELDS)):
            return self._leave
        return super().closer(name)

    def add_masters(self) -> None:
        """Adds headers, footers and what a master shows on its slides, each once."""
        self.finish()
        if self.kind in ("", "object"):
            self.masters_used = {name: Location() for name in self.masters}
        for name, location in self.masters_used.items():
            section = "master" if self.pages else "header and footer"
            self.document.add(plain_text(self.masters.get(name, "")), **(location | Location(section=section)))

    def write(self, text: str) -> None:
        if not self.hidden:
            self.pieces.append(text)
            self.written += 1

    def text(self, text: str) -> None:
        if self.in_text:
            text = text.translate(_LINE_ENDS_AS_SPACES) if "\n" in text else text
            self.write(superscript(text) if self.spans_raised[-1] else text)
        elif self.encoded_object is not None:
            self.encoded_object.append(text)

    def _enter(self, is_text: bool = False, *, hides: bool = False, is_aside: bool = False) -> None:
        self.open.append((self.in_text, self.hidden, is_aside))
        self.in_text = is_text
        self.hidden |= hides
        if is_aside:
            self.open_aside()

    def _leave(self) -> None:
        self.in_text, self.hidden, is_aside = self.open.pop()
        if is_aside:
            self.close_aside()

    def _close_paragraph(self) -> None:
        is_aside = self.open[-1][2]
        self._leave()
        if not is_aside and not self.hidden:
            self.break_line()

    def _close_term(self) -> None:
        self.write(" ")
        self._leave()

    def _open_floating(self, attributes: Attributes) -> None:
        is_prompt = self.master is not None and attribute(attributes, "class") in _PROMPTS
        is_aside = self.in_text or bool(self.cells)
        self._enter(hides=is_prompt or attribute(attributes, "placeholder") == "true", is_aside=is_aside)

    def _open_control(self, attributes: Attributes) -> None:
        for name in ("label", "current-value"):
            if value := attribute(attributes, name):
                self.write(value + "\n")

    def start_s(self, attributes: Attributes) -> None:
        self.write(" ")

    def start_tab(self, attributes: Attributes) -> None:
        if self.in_text:
            self.write("\t")

    start_tab_stop = start_tab

    def start_line_break(self, attributes: Attributes) -> None:
        self.write("\n")

    def end_number(self) -> None:
        """Separates the label of a numbered heading from its text."""
        if self.in_text:
            self.write(" ")

    def start_meta(self, attributes: Attributes) -> None:
        """Hides the properties of a flat file. Inside a paragraph, this element only annotates its text."""
        self._enter(self.in_text, hides=not self.in_text)

    end_meta = _leave

    # Superscripts

    def start_text_properties(self, attributes: Attributes) -> None:
        if _RAISED.match(attributes.get("style:text-position", "")):
            self.raised_styles.add(self.style)

    def start_span(self, attributes: Attributes) -> None:
        is_raised = attributes.get("text:style-name") in self.raised_styles
        self.spans_raised.append(is_raised or self.spans_raised[-1])

    def end_span(self) -> None:
        self.spans_raised.pop()

    # Slides and sheets

    def _open_body(self, kind: str) -> None:
        if not self.open:
            self.kind = self.kind or kind

    def _move_to(self, location: Location) -> None:
        self.finish()
        self.location = location

    def start_page(self, attributes: Attributes) -> None:
        if self.kind in ("presentation", "drawing") and not self.open:
            self.pages += 1
            self._move_to(Location(slide=self.pages) if self.kind == "presentation" else Location(page=self.pages))
            self.masters_used.setdefault(attribute(attributes, "master-page-name"), self.location)

    def start_notes(self, attributes: Attributes) -> None:
        if self.pages and not self.open:
            self._move_to(self.location | Location(section="notes"))

    def end_notes(self) -> None:
        if self.pages and not self.open:
            self._move_to(Location(slide=self.pages))

    @property
    def _is_in_sheet(self) -> bool:
        """Whether the parser is in a sheet itself, and not in one of its cells or shapes."""
        return self.kind == "spreadsheet" and not self.open and not self.cells

    def start_table(self, attributes: Attributes) -> None:
        if self._is_in_sheet:
            self._move_to(Location(sheet=attribute(attributes, "name")))
            self.sheet = SheetWriter(self.document, self.location["sheet"])
            self.row = 0
            self.sheet_master = self.master_of_style.get(attribute(attributes, "style-name"), "Default")

    def end_table(self) -> None:
        if self._is_in_sheet and self.sheet:
            self.sheet.finish()
            # Every sheet has a footer that says "Page", which must not make an empty one look written on.
            if self.sheet.has_text:
                self.masters_used.setdefault(self.sheet_master, self.location)
            self.finish()

    def start_table_row(self, attributes: Attributes) -> None:
        if self._is_in_sheet:
            self.column = 0
            self.row_repeats = max(1, integer(attributes.get("table:number-rows-repeated", "1")))

    def start_table_cell(self, attributes: Attributes) -> None:
        if self._is_in_sheet:
            self.open_aside()
        self.cells.append((attributes, self.written))

    def end_table_cell(self) -> None:
        attributes, written_before = self.cells.pop()
        typed = _typed_value(attributes)
        if self._is_in_sheet:
            self._end_sheet_cell(attributes, typed)
        elif self.written == written_before:
            if typed := typed or attribute(attributes, "string-value"):
                self.write(typed + "\t")
        else:
            if typed and self.pieces[-2:-1] != [typed] and not self.hidden:
                self.other_forms.append(typed)
            self.break_cell()

    start_covered_table_cell = start_table_cell
    end_covered_table_cell = end_table_cell

    def _end_sheet_cell(self, attributes: Attributes, typed: str) -> None:
        shown = self.take_aside().strip() or typed or attributes.get("office:string-value", "")
        repeats = max(1, integer(attributes.get("table:number-columns-repeated", "1")))
        if shown:
            for column in _repeated(self.column, repeats):
                self.row_cells.append((column, shown, "" if typed == shown else typed))
        self.column += repeats

    def end_table_row(self) -> None:
        if self._is_in_sheet and self.sheet:
            for row in _repeated(self.row, self.row_repeats):
                for cell in self.row_cells:
                    self.sheet.cell(row, *cell)
            self.row_cells.clear()
            self.row = min(self.row + self.row_repeats, MAX_ROWS)
            return
        if self.other_forms:
            self.write(f"[{'; '.join(self.other_forms)}]")
            self.other_forms.clear()
        if self.pieces and self.pieces[-1] != "\n":
            self.break_line()

    # Master pages

    def start_style(self, attributes: Attributes) -> None:
        self.style = attribute(attributes, "name")
        if master := attribute(attributes, "master-page-name"):
            self.master_of_style[self.style] = master

    def start_master_page(self, attributes: Attributes) -> None:
        is_nested = bool(self.open)
        self._enter(hides=is_nested, is_aside=True)
        if not is_nested:
            self.master = attribute(attributes, "name")

    def end_master_page(self) -> None:
        if len(self.open) == 1 and self.master is not None:
            self.masters[self.master] = "".join([*self.pieces, "\n", *self.asides])
            self.pieces, self.asides, self.master = [], [], None
        self._leave()

    def start_handout_master(self, attributes: Attributes) -> None:
        self._enter(hides=True)

    end_handout_master = _leave

    # Embedded objects

    def start_object(self, attributes: Attributes) -> None:
        if not self.hidden and (link := attribute(attributes, "href")):
            self.objects.append((link, self.location))

    def start_object_ole(self, attributes: Attributes) -> None:
        self.start_object(attributes)
        self.encoded_object = []

    def end_object_ole(self) -> None:
        if data := self._take_encoded():
            self.document.embed("object", data, **self.location)

    def start_image(self, attributes: Attributes) -> None:
        # A picture on a master page is a letterhead or a backdrop.
        if self.hidden or self.master is not None:
            return
        if not (link := attribute(attributes, "href")):
            self.encoded_object = []
        elif "ObjectReplacements/" not in link:
            self.pictures.setdefault(link.removeprefix("#").removeprefix("./"), self.location)

    def end_image(self) -> None:
        if data := self._take_encoded():
            self.document.embed_picture("picture", data, **self.location)

    def _take_encoded(self) -> bytes:
        """Returns the file that a flat document holds in base64, in the element that ends here."""
        encoded, self.encoded_object = "".join(self.encoded_object or ()).strip(), None
        try:
            return b"" if self.hidden else binascii.a2b_base64(encoded)
        except ValueError:
            self.document.warn(Reason.CORRUPT, **self.location)
            return b""


def _repeated(first: int, count: int) -> range:
    return range(first, first + (count if count <= _MAX_REPEATS else 1))


def _typed_value(attributes: Attributes) -> str:
    """Returns a cell's number or date as a person would type it."""
    if "office:value" in attributes:
        return general(attributes["office:value"])[0]
    return attributes.get("office:date-value", "").partition("T")[0]
