"""PDF, by page, with its comments, form values, bookmarks and attached files."""

from collections.abc import Iterator
from contextlib import contextmanager

from pymupdf import mupdf

from bucketsearch.extract.builder import DocumentBuilder, Unreadable
from bucketsearch.extract.formats.pdf.annotations import Annotations
from bucketsearch.extract.formats.pdf.engine import content_was_lost, mupdf_errors, open_pdf
from bucketsearch.extract.formats.pdf.hyphens import with_words_joined
from bucketsearch.extract.formats.pdf.objects import Object, exists, get, items, name, stream_bytes, text, walk
from bucketsearch.extract.formats.pdf.page_text import page_text
from bucketsearch.extract.formats.pdf.properties import read_properties
from bucketsearch.extract.formats.pdf.xfa import form_text
from bucketsearch.model.document import Location
from bucketsearch.model.verdict import Reason

_NAME_KEYS = ("UF", "F", "Unix", "DOS", "Mac")


def read(data: bytes, document: DocumentBuilder) -> None:
    pdf, document.pages = open_pdf(data)
    reader = _Reader(data, pdf, document)
    parts_before = len(document.findings.parts)
    if mupdf.pdf_was_repaired(pdf):
        document.warn(Reason.CORRUPT)
    reader.read(document.pages)
    if reader.lost_a_page and len(document.findings.parts) == parts_before and not reader.scanned_pages:
        raise Unreadable(Reason.CORRUPT)


class _Reader:
    def __init__(self, data: bytes, pdf: mupdf.PdfDocument, document: DocumentBuilder) -> None:
        self.data = data
        self.pdf = pdf
        self.document = document
        self.catalogue = get(mupdf.pdf_trailer(pdf), "Root")
        self.annotations = Annotations()
        self.scanned_pages: set[int] = set()
        self.lost_a_page = False

    def read(self, count: int) -> None:
        with self._section(section="properties"):
            read_properties(self.pdf, self.document)
        pages = self._pages(count)
        with self._section(section="form"):
            self._form("\n".join(pages))
        # Bookmarks alone would make a scan that nobody has read count as indexed.
        if self.document.pages_with_text or not self.scanned_pages or self.document.limits.ocr:
            with self._section(section="bookmarks"):
                bookmarks = walk([get(self.catalogue, "Outlines/First")], "First", "Next")
                self.document.add("\n".join(text(get(entry, "Title")) for entry in bookmarks), section="bookmarks")
        with self._section(section="attachments"):
            self._attachments()

    @contextmanager
    def _section(self, section: str) -> Iterator[None]:
        """Turns an error in one section into a warning, so that the others are still read."""
        try:
            with mupdf_errors():
                yield
        except Unreadable as error:
            self.document.warn(error.reason, section=section)
            self.document.findings.truncated |= error.reason is not Reason.CORRUPT

    def _pages(self, count: int) -> list[str]:
        """Adds the pages and returns their text. All are read first, since their words decide which hyphens go."""
        document = self.document
        texts: list[str] = []
        all_comments: list[str] = []
        room = document.limits.max_text_bytes
        for number in range(1, count + 1):
            body, comments = self._page(number)
            texts.append(body)
            all_comments.append(comments)
            room -= len(body) + len(comments)
            if room < 0:
                document.truncate("max_text_bytes")
                break
        if self.scanned_pages:
            document.reason_if_no_text = Reason.NEEDS_OCR
        document.pages_with_text = 0
        for number, (body, comments) in enumerate(zip(with_words_joined(texts), all_comments, strict=True), 1):
            if body or comments:
                document.pages_with_text += number not in self.scanned_pages
                document.add(f"{body}\n\n{comments}".replace("\xad", "-"), page=number)
            if number in self.scanned_pages:
                document.add_scan(document.scan_at(self.data, number, page=number))
        return texts

    def _page(self, number: int) -> tuple[str, str]:
        """Returns the page's own text, and that of its comments and fields."""
        body = comments = ""
        try:
            with mupdf_errors():
                entries = mupdf.pdf_lookup_page_obj(self.pdf, number - 1)
                contents = get(entries, "Contents")
                is_annotated = mupdf.pdf_array_len(get(entries, "Annots")) > 0
                if mupdf.pdf_is_dict(entries) and not (contents.m_internal or is_annotated):
                    return body, comments
                content_was_lost()
                page = mupdf.pdf_load_page(self.pdf, number - 1)
                body, is_scan = page_text(page)
                is_damaged = content_was_lost() or not mupdf.pdf_is_dict(entries)
                if is_scan:
                    self.scanned_pages.add(number)
                if is_annotated:
                    comments = self.annotations.text_on(page, number)
        except Unreadable:
            is_damaged = True
        if is_damaged:
            self.lost_a_page = True
            self.document.warn(Reason.CORRUPT, page=number)
        return body, comments

    def _form(self, shown: str) -> None:
        if not exists(form := get(self.catalogue, "AcroForm")):
            return
        self.document.add(self.annotations.text_of_other_fields(form), section="form")
        if exists(xfa := get(form, "XFA")):
            self.document.add(form_text(xfa, shown, self.document), section="form")

    def _attachments(self) -> None:
        nodes = walk([get(self.catalogue, "Names/EmbeddedFiles")], "Kids")
        listed = [file for node in nodes for file in items(get(node, "Names"))[1::2]] + items(get(self.catalogue, "AF"))
        files = [(file, Location(page=number)) for file, number in self.annotations.pinned_files]
        files += [(file, Location()) for file in listed]
        seen: set[int] = set()
        for file, place in files:
            stream = next(filter(exists, (get(file, f"EF/{key}") for key in _NAME_KEYS)), None)
            if stream is not None and mupdf.pdf_to_num(stream) not in seen:
                seen.add(mupdf.pdf_to_num(stream))
                self.document.count_entries(1)
                self._attachment(file, stream, place)

    def _attachment(self, file: Object, stream: Object, place: Location) -> None:
        file_name = next(filter(None, (text(get(file, key)) for key in _NAME_KEYS)), "attachment")
        try:
            with mupdf_errors():
                content = stream_bytes(stream, self.document)
        except Unreadable as error:
            self.document.warn_about_member(file_name, error.reason)
        else:
            self.document.attach(file_name, content, name(stream, "Subtype") or None, **place)
