"""A text as a token stream: one string for each position, with the words that start there.

`e-mail policy` is `["e/email:2", "mail", "policy"]`. A word that covers several positions has their number after a
colon. Flat strings are several times as fast as a list of objects.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import add

from bucketsearch.analysis.chunks import CHUNK, is_unspaced
from bucketsearch.analysis.folding import PLAIN_CHARACTERS
from bucketsearch.analysis.words import GROUPED_NUMBER, MAX_JOINED, UUID, Word, analyse, ordinary_word

_SAME_POSITION, _SPAN = "/", ":"
_CACHED_CHUNKS = 100_000
_CACHED_LENGTH = 24
_NUMBERS = re.compile(r"-?[0-9]{1,64}(?:[.,][0-9]{1,64})+")
_DIGITS = re.compile(r"[0-9]+")
_GROUPED_NUMBER = re.compile(GROUPED_NUMBER)


def token_stream(text: str) -> list[str]:
    return " ".join(spellings(CHUNK.findall(text))).split()


def spellings(chunks: Iterable[str]) -> list[str]:
    """Returns each chunk's tokens, with spaces between them."""
    return list(map(_TOKENS.__getitem__, chunks))


def words_at(token: str) -> Iterator[tuple[str, int]]:
    """Yields the accented words of one position, each with the number of positions that it covers."""
    for spelling in token.split(_SAME_POSITION):
        word, _, span = spelling.partition(_SPAN)
        yield word, int(span or 1)


def spell(chunk: str) -> str:
    """Returns a chunk's tokens, with spaces between them, by the full analysis."""
    positions = analyse(chunk).positions
    starts = [words[0].start for words in positions]

    def token(position: int, words: list[Word]) -> str:
        if is_unspaced(words[0].folded):
            # A character is found as the start of its pair.
            return words[-1].accented
        spans = (bisect_left(starts, word.end) - position for word in words[1:])
        longer = (f"{word.accented}{_SPAN}{span}" for word, span in zip(words[1:], spans, strict=True))
        return _SAME_POSITION.join([words[0].accented, *longer])

    return " ".join([token(position, words) for position, words in enumerate(positions)])


def _spell_numbers(chunk: str) -> str:
    """Does what `spell` does, for digits with dots and commas between them."""
    tokens = _DIGITS.findall(chunk)
    may_be_grouped = len(tokens) > 2 or len(tokens[1]) == 3
    for number in _GROUPED_NUMBER.finditer(chunk) if may_be_grouped else ():
        if len(groups := _DIGITS.findall(number[0])) <= MAX_JOINED:
            first = len(_DIGITS.findall(chunk, 0, number.start()))
            tokens[first] += f"{_SAME_POSITION}{''.join(groups)}{_SPAN}{len(groups)}"
    return " ".join(tokens)


class _Tokens(dict[str, str]):
    """A cache of `spell`, with shortcuts for what fills large files and seldom repeats."""

    def __missing__(self, chunk: str) -> str:
        if (spelling := ordinary_word(chunk)) is None:
            if _NUMBERS.fullmatch(chunk):
                return _spell_numbers(chunk)
            if PLAIN_CHARACTERS.fullmatch(chunk):
                return " ".join([*map(add, chunk, chunk[1:]), chunk[-1]])
            if UUID.fullmatch(chunk):
                first, *rest = groups = chunk.lower().split("-")
                return " ".join([f"{first}{_SAME_POSITION}{''.join(groups)}{_SPAN}5", *rest])
            spelling = spell(chunk)
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _CACHED_LENGTH:
            self[chunk] = spelling
        return spelling


_TOKENS = _Tokens()
