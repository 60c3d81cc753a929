"""PowerPoint presentations, shows and templates, with or without macros."""

from bucketsearch.extract.builder import DocumentBuilder
from bucketsearch.extract.formats.ooxml.drawings import read_drawings
from bucketsearch.extract.formats.ooxml.parts import OfficePackage, relationship_id
from bucketsearch.extract.formats.ooxml.story import Story
from bucketsearch.extract.support.xml_stream import Attributes, elements
from bucketsearch.model.document import Location


def read(data: bytes, document: DocumentBuilder) -> None:
    package = OfficePackage(data, document)
    main = package.main_part("ppt/presentation.xml")
    links = package.relationships(main)
    # Sections list the slides again, without a relationship.
    ids = [relationship_id(slide) for _, slide in elements(package.stream(main), document, "sldId")]
    slides = [links[id].target if id in links else "" for id in ids if id]
    package.expect(slides)
    package.read_properties()
    authors = package.commenters(main)

    for number, part in enumerate(slides, 1):
        if package.claim(part, Location(slide=number)):
            _read_slide(package, part, number, authors)
    for _, part in package.related(main, Location(section="handout"), "notesmaster", "handoutmaster"):
        _Master(document, Location(section="handout")).read_leniently(package.stream(part))
    if not slides:
        # A template may be nothing but its masters.
        _read_masters(package, main, Location(section="master"), "slidemaster")
    package.embed_pictures()


def _read_slide(package: OfficePackage, part: str, number: int, authors: dict[str, str]) -> None:
    document, location = package.document, Location(slide=number)
    slide = _Slide(document, location)
    slide.read(package.stream(part))
    read_drawings(package, part, location)
    for _, notes in package.related(part, location, "notesslide"):
        _Notes(document, Location(slide=number, section="notes")).read_leniently(package.stream(notes))
        read_drawings(package, notes, Location(slide=number, section="notes"))
    for _, comments in package.related(part, location, "comments"):
        _Comments(document, Location(slide=number, section="comments"), authors).read_leniently(
            package.stream(comments)
        )
    if slide.shows_master:
        _read_masters(package, part, Location(slide=number, section="master"), "slidelayout")


def _read_masters(package: OfficePackage, part: str, location: Location, kind: str) -> None:
    """Adds what a layout or a master shows on many slides, once, at the first of them."""
    for _, target in package.related(part, location, kind):
        master = _Master(package.document, location)
        master.read_leniently(package.stream(target))
        read_drawings(package, target, location)
        if kind == "slidelayout" and master.shows_master:
            _read_masters(package, target, location, "slidemaster")


class _Slide(Story):
    shows_master = True

    def start_sld(self, attributes: Attributes) -> None:
        self.shows_master = attributes.get("showMasterSp") not in ("0", "false")

    start_sldLayout = start_sld


class _Notes(_Slide):
    """Without fields, which give even an empty notes page a number and a date."""

    def start_fld(self, attributes: Attributes) -> None:
        self.hidden += 1

    def end_fld(self) -> None:
        super().end_fld()
        self.hidden -= 1


class _Master(_Notes):
    """Outside the margins, placeholders here hold prompts, such as "Click to add a title", which no slide shows."""

    in_prompt = False

    def start_ph(self, attributes: Attributes) -> None:
        in_margin = attributes.get("type") in ("hdr", "ftr", "dt", "sldNum")
        if not self.in_prompt and (not in_margin or "hasCustomPrompt" in attributes):
            self.in_prompt = True
            self.hidden += 1

    def end_sp(self) -> None:
        self.hidden -= self.in_prompt
        self.in_prompt = False

    end_pic = end_graphicFrame = end_sp


class _Comments(Story):
    """Old comments hold plain text, and modern ones paragraphs and replies."""

    def __init__(self, document: DocumentBuilder, location: Location, authors: dict[str, str]) -> None:
        super().__init__(document, location)
        self.authors = authors

    def start_cm(self, attributes: Attributes) -> None:
        self.write_aside(self.authors.get(attributes.get("authorId", ""), ""))

    start_reply = start_cm

    def start_text(self, attributes: Attributes) -> None:
        self.in_text = True

    def end_text(self) -> None:
        self.in_text = False
        self.break_line()
