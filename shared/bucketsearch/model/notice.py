"""A notice, which a reply carries beside its results."""

from msgspec import Struct


class Notice(Struct, frozen=True):
    """Something that was ignored, dropped or reinterpreted, so that the reply is less than was asked."""

    code: str
    message: str
