"""Word documents and templates, with or without macros."""

import re
from functools import partial

from bucketsearch.extract.builder import DocumentBuilder
from bucketsearch.extract.formats.ooxml.drawings import read_drawings
from bucketsearch.extract.formats.ooxml.numbering import Numbering
from bucketsearch.extract.formats.ooxml.parts import OfficePackage
from bucketsearch.extract.formats.ooxml.story import Story
from bucketsearch.extract.formats.ooxml.styles import Styles
from bucketsearch.extract.support.typography import superscript
from bucketsearch.extract.support.word_fields import shown_by_code
from bucketsearch.extract.support.xml_stream import (
    Attributes,
    attribute,
    integer,
    parse_leniently,
)
from bucketsearch.model.document import Location

_SECTIONS = {
    "header": "header",
    "footer": "footer",
    "footnotes": "footnotes",
    "endnotes": "endnotes",
    "comments": "comments",
    "glossarydocument": "building blocks",
}
_LONGEST_MARK = 4
_SYMBOL_FONT = dict(
    zip(
        b"ABCDEFGHIKLMNOPQRSTUWXYZabcdefghiklmnopqrstuwxyz0123456789",
        "ΑΒΧΔΕΦΓΗΙΚΛΜΝΟΠΘΡΣΤΥΩΞΨΖαβχδεφγηικλμνοπθρστυωξψζ0123456789",
        strict=True,
    )
)


def read(data: bytes, document: DocumentBuilder) -> None:
    package = OfficePackage(data, document)
    main = package.main_part("word/document.xml")
    package.claim(main, Location())
    package.expect([main])
    package.read_properties()

    styles = Styles(partial(_read_styles, package, main))
    body = _WordStory(document, Location(), styles)
    for _, part in package.related(main, Location(section="numbering"), "numbering"):
        parse_leniently(package.stream(part), body.numbering, document, Location(section="numbering"))
    body.read(package.stream(main))

    drawn_on = [(main, Location())]
    for kind, part in package.related(main, Location(), *_SECTIONS):
        location = Location(section=_SECTIONS[kind])
        _WordStory(document, location, styles).read_leniently(package.stream(part))
        drawn_on.append((part, location))
    for part, location in drawn_on:
        read_drawings(package, part, location)
    package.embed_pictures()


def _read_styles(package: OfficePackage, main: str, styles: Styles) -> None:
    location = Location(section="styles")
    for _, part in package.related(main, location, "styles"):
        parse_leniently(package.stream(part), styles, package.document, location)


class _WordStory(Story):
    def __init__(self, document: DocumentBuilder, location: Location, styles: Styles) -> None:
        super().__init__(document, location)
        self.numbering = Numbering()
        self.styles = styles
        self.style_id = self.run_style_id = self.list_id = self.list_level = ""
        # The code of each open field, or None once its result has begun.
        self.fields: list[list[str] | None] = []
        self.in_field_code = False
        self.choices: list[str] = []
        self.chosen = 0
        self.in_prompt = False

    def text(self, text: str) -> None:
        if self.in_text:
            # Only short text can be a mark, so the styles of most documents are never parsed for this.
            if self.run_style_id and len(text) <= _LONGEST_MARK:
                self.is_raised = self.styles.is_raised(self.run_style_id)
            self.write(superscript(text) if self.is_raised else text)
        elif self.in_field_code and self.fields and (code := self.fields[-1]) is not None:
            code.append(text)

    def start_tab(self, attributes: Attributes) -> None:
        # With a position it defines a tab stop.
        if not attribute(attributes, "pos"):
            self.write("\t")

    def start_ptab(self, attributes: Attributes) -> None:
        self.write("\t")

    def start_cr(self, attributes: Attributes) -> None:
        self.write("\n")

    def start_inline(self, attributes: Attributes) -> None:
        """Separates the words beside a picture or an object in the line."""
        self.write(" ")

    start_object = start_inline

    def start_noBreakHyphen(self, attributes: Attributes) -> None:
        self.write("-")

    def start_sym(self, attributes: Attributes) -> None:
        code = attribute(attributes, "char")
        number = int(code, 16) if re.fullmatch(r"[0-9A-Fa-f]{1,4}", code) else 0
        if attribute(attributes, "font") == "Symbol":
            self.write(_SYMBOL_FONT.get(number & 0xFF, " "))
        else:
            # The rest are the pictures of fonts such as Wingdings.
            self.write(chr(number) if 0xFF < number < 0xD800 else " ")

    def start_rt(self, attributes: Attributes) -> None:
        """Sets aside the reading that is printed above a word."""
        self.open_aside()

    def end_rt(self) -> None:
        self.close_aside()

    def start_comment(self, attributes: Attributes) -> None:
        self.write_aside(attribute(attributes, "author"))

    # Superscripts

    def start_rStyle(self, attributes: Attributes) -> None:
        if not self.hidden:
            self.run_style_id = attribute(attributes, "val")

    def start_vertAlign(self, attributes: Attributes) -> None:
        self.is_raised, self.run_style_id = attribute(attributes, "val") == "superscript", ""

    def start_footnoteReference(self, attributes: Attributes) -> None:
        """Separates the words beside a footnote mark. Word numbers the mark itself, so it is not in the text."""
        self.write(" ")

    start_endnoteReference = start_footnoteReference

    def end_r(self) -> None:
        self.is_raised, self.run_style_id = False, ""

    # Tracked changes

    def start_del(self, attributes: Attributes) -> None:
        self.hidden += 1

    def end_del(self) -> None:
        self.hidden -= 1

    start_moveFrom = start_pPrChange = start_del
    end_moveFrom = end_pPrChange = end_del

    # Numbered paragraphs

    def start_pStyle(self, attributes: Attributes) -> None:
        if not self.hidden:
            self.style_id = attribute(attributes, "val")

    def start_numId(self, attributes: Attributes) -> None:
        if not self.hidden:
            self.list_id = attribute(attributes, "val")

    def start_ilvl(self, attributes: Attributes) -> None:
        if not self.hidden:
            self.list_level = attribute(attributes, "val")

    def end_pPr(self) -> None:
        # The paragraph's own mark has run properties too.
        self.end_r()
        if self.hidden or not self.numbering.has_lists or not (self.style_id or self.list_id):
            return
        list_id, level = self.styles.list_of(self.style_id)
        if list_id := self.list_id or list_id:
            self.write(self.numbering.label(list_id, integer(self.list_level or level)) + " ")
        self.style_id = self.list_id = self.list_level = ""

    # Fields

    def start_fldChar(self, attributes: Attributes) -> None:
        step = attribute(attributes, "fldCharType")
        if step == "begin":
            self.fields.append([])
            self.hidden += 1
        elif self.fields:
            self._end_field_code()
            if step == "end":
                self.fields.pop()

    def _end_field_code(self) -> None:
        code, self.fields[-1] = self.fields[-1], None
        if code is not None:
            self.hidden -= 1
            if shown := shown_by_code("".join(code)):
                self.write(shown)
            if 0 <= self.chosen < len(self.choices):
                self.write(self.choices[self.chosen])
            self.choices, self.chosen = [], 0

    def start_instrText(self, attributes: Attributes) -> None:
        self.in_field_code = True

    def end_instrText(self) -> None:
        self.in_field_code = False

    def start_listEntry(self, attributes: Attributes) -> None:
        self.choices.append(attribute(attributes, "val"))

    def start_result(self, attributes: Attributes) -> None:
        self.chosen = integer(attribute(attributes, "val"))

    def end_p(self) -> None:
        # A field that is never closed must not hide the rest of the document.
        while self.fields:
            self._end_field_code()
            self.fields.pop()
        super().end_p()

    # Building blocks, among which Word keeps the prompts of empty content controls

    def start_gallery(self, attributes: Attributes) -> None:
        if attribute(attributes, "val") == "placeholder" and not self.in_prompt:
            self.in_prompt = True
            self.hidden += 1

    def end_docPartBody(self) -> None:
        self.hidden -= self.in_prompt
        self.in_prompt = False
