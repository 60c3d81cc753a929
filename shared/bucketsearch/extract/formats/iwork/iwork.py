"""Pages, Keynote and Numbers: text, tables, notes, comments and chart labels, from a file or a zipped bundle."""

import re

from bucketsearch.extract.builder import DocumentBuilder, Unreadable
from bucketsearch.extract.formats.iwork.content import Content
from bucketsearch.extract.formats.iwork.legacy import LegacyContent
from bucketsearch.extract.formats.iwork.objects import Objects
from bucketsearch.extract.support.damage import warn_on_damage, warn_or_fail_on_damage
from bucketsearch.extract.support.decompress import decompress_file
from bucketsearch.extract.support.package import Package
from bucketsearch.model.verdict import Reason

# A bundle that was zipped has its own name for a top folder.
_LEGACY_INDEX = re.compile(r"(?:[^/]+/)?index\.(?:xml|apxl)(?:\.gz)?", re.I)
_INNER_INDEX = re.compile(r"(?:[^/]+/)?Index\.zip", re.I)
# The hint and the verifier of a password.
_PASSWORD_PARTS = (".iwph", ".iwpv2")
_DATA_FILE = re.compile(r"(?:[^/]+/)?Data/.*-(\d{1,20})\.\w+")


def read(data: bytes, document: DocumentBuilder) -> None:
    package = Package(data, document)
    names = [member.filename for member in package.members if not member.filename.startswith("__MACOSX/")]
    if any(name.endswith(_PASSWORD_PARTS) for name in names):
        raise Unreadable(Reason.ENCRYPTED)
    inner = next(filter(_INNER_INDEX.fullmatch, names), None)
    if inner or any(name.endswith(".iwa") for name in names):
        content = _read_objects(Package(package.read(inner), document) if inner else package, document)
        files = {int(found[1]): found[0] for found in map(_DATA_FILE.fullmatch, names) if found}
        for id_, location in content.pictures.items():
            package.embed_picture(files.get(id_, ""), location)
    elif index := next(filter(_LEGACY_INDEX.fullmatch, names), None):
        document.type = "pages"
        is_compressed = index.lower().endswith(".gz")
        LegacyContent(document).read(
            decompress_file("gz", package.read(index), document) if is_compressed else package.stream(index)
        )
    else:
        raise Unreadable(Reason.CORRUPT)


def _read_objects(package: Package, document: DocumentBuilder) -> Content:
    parts = [member.filename for member in package.members if _holds_objects(member.filename)]
    package.expect(parts)
    objects = Objects(document)
    content = Content(objects, document)
    with warn_or_fail_on_damage(document):
        for part in parts:
            with warn_on_damage(document):
                objects.load(package.read(part))
        content.read()
    return content


def _holds_objects(name: str) -> bool:
    """Whether a part has objects to read. A shared document's log of edits has none that are shown."""
    return name.endswith(".iwa") and not name.startswith("__MACOSX/") and "OperationStorage" not in name
