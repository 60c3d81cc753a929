"""Parses the forms in which files record a date."""

from datetime import datetime, timedelta

FILETIME_EPOCH = datetime(1601, 1, 1)
# About the year 8900. A `datetime` ends with 9999.
_MAX_FILETIME = 2**61


def parse_date(text: str) -> datetime | None:
    """Parses an ISO 8601 date. A year or a month alone stands for its first day."""
    if len(text) in (4, 7):
        text = f"{text}-01-01"[:10]
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def from_filetime(ticks: int) -> datetime | None:
    """Converts a Windows FILETIME, which counts tenths of microseconds in UTC. Returns None for 0, which is unset."""
    return FILETIME_EPOCH + timedelta(seconds=ticks // 10**7) if 0 < ticks < _MAX_FILETIME else None
