"""Finds the parts of an Office package through its relationships."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from bucketsearch.extract.builder import DocumentBuilder, Unreadable
from bucketsearch.extract.support.compound import SIGNATURE
from bucketsearch.extract.support.package import Package
from bucketsearch.extract.support.properties import Properties
from bucketsearch.extract.support.protected_package import decrypt_package
from bucketsearch.extract.support.xml_stream import Attributes, elements, parse_leniently, warn_on_bad_xml
from bucketsearch.model.document import Location
from bucketsearch.model.verdict import Reason


class Relationship(NamedTuple):
    # The last word of the type, in lower case: the rest differs between strict, transitional and later extensions.
    kind: str
    target: str


def relationship_id(attributes: Attributes) -> str:
    """Returns the `r:id` of an element, which may have a plain `id` too."""
    return next((value for name, value in attributes.items() if name.endswith(":id")), "")


class OfficePackage(Package):
    def __init__(self, data: bytes, document: DocumentBuilder) -> None:
        super().__init__(decrypt_package(data) if data.startswith(SIGNATURE) else data, document)
        self._relationships: dict[str, dict[str, Relationship]] = {}
        self._claimed: set[object] = set()
        self._pictures: dict[str, Location] = {}

    def main_part(self, usual_name: str) -> str:
        for name in self._main_candidates(usual_name):
            if name in self:
                return name
        raise Unreadable(Reason.CORRUPT)

    def _main_candidates(self, usual_name: str) -> Iterator[str]:
        yield from (target for kind, target in self.relationships("").values() if kind == "officedocument")
        if "[Content_Types].xml" in self:
            for _, override in elements(self.stream("[Content_Types].xml"), self.document, "Override"):
                if override.get("ContentType", "").endswith(".main+xml"):
                    yield override.get("PartName", "").lstrip("/")
        yield usual_name

    def relationships(self, part: str) -> dict[str, Relationship]:
        """Returns a part's relationships by id. Links to anything outside the package are left out."""
        if part not in self._relationships:
            found = self._relationships[part] = {}
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", name + ".rels")
            for _, link in elements(self.stream(listing), self.document, "Relationship") if listing in self else ():
                if link.get("TargetMode") != "External":
                    target = posixpath.join("/", folder, link.get("Target", "").replace("\\", "/"))
                    kind = link.get("Type", "").rpartition("/")[2].lower()
                    found[link.get("Id", "")] = Relationship(kind, posixpath.normpath(target).lstrip("/"))
        return self._relationships[part]

    def related(self, part: str, location: Location, *kinds: str) -> Iterator[Relationship]:
        """Yields the side parts of these kinds that are still unread. One that is named but missing is a warning."""
        links: list[Relationship] = []
        with warn_on_bad_xml(self.document, location):
            links = [link for link in self.relationships(part).values() if link.kind in kinds]
        # Writers list relationships in any order. By length, header2 comes before header10.
        links.sort(key=lambda link: (kinds.index(link.kind), len(link.target), link.target))
        return (link for link in links if self.claim(link.target, location))

    def claim(self, part: str, location: Location) -> bool:
        """Whether the part is there and unread. No part is read twice, so relationships cannot loop or multiply."""
        if part not in self:
            self.document.warn("part_missing", **location)
            return False
        member = self.member(part)
        unread = member not in self._claimed
        self._claimed.add(member)
        return unread

    def note_pictures(self, part: str, location: Location) -> None:
        """Remembers the pictures that a part shows, each at the first place that shows it."""
        pictures = [target for kind, target in self._relationships.get(part, {}).values() if kind == "image"]
        for target in sorted(pictures, key=lambda target: (len(target), target)):
            self._pictures.setdefault(target, location)

    def embed_pictures(self) -> None:
        """Offers the noted pictures to OCR. They come last, so that they never use up a budget that text needs."""
        for target, location in self._pictures.items():
            self.embed_picture(target, location)

    def read_properties(self) -> None:
        """Sets the document's title and fields."""
        for kind, target in self.relationships("").values():
            if kind == "core-properties" and target in self:
                properties = Properties()
                parse_leniently(self.stream(target), properties, self.document, Location(section="properties"))
                properties.apply_core(self.document)
                return

    def commenters(self, main_part: str) -> dict[str, str]:
        """Returns names by id, from the parts in which a workbook or a presentation lists who commented."""
        names: dict[str, str] = {}
        location = Location(section="comments")
        for _, part in self.related(main_part, location, "person", "authors", "commentauthors"):
            with warn_on_bad_xml(self.document, location):
                for _, person in elements(self.stream(part), self.document, "person", "author", "cmAuthor"):
                    names[person.get("id", "")] = person.get("displayName") or person.get("name", "")
        return names
