"""A `winmail.dat` on its own: read as the mail that it wraps."""

from bucketsearch.extract.builder import DocumentBuilder
from bucketsearch.extract.formats.mail import eml
from bucketsearch.extract.formats.mail.tnef_parser import as_mail
from bucketsearch.extract.support.damage import warn_or_fail_on_damage


def read(data: bytes, document: DocumentBuilder) -> None:
    document.used_reader("eml")
    with warn_or_fail_on_damage(document):
        eml.read(as_mail(data, document), document)
