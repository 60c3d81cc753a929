"""Removes the differences between spellings that a person does not mean when typing a word."""

import re
import unicodedata
from functools import lru_cache

# Past this a word is cut, in documents and queries alike. A SHA-256 in hexadecimal just fits.
MAX_WORD = 64
# Characters of Chinese, Japanese and Korean that are their own folded form.
PLAIN_CHARACTERS = re.compile("[\u4e00-\u9fff\u3041-\u3096\u30a1-\u30fa\uac00-\ud7a3]+")

_ACCENTS = re.compile(
    "(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"  # й is a letter
    "\u0591-\u05c7"  # Hebrew points
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"  # Arabic vowel signs, hamza and tatweel
    "\u180b-\u180d\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # variation selectors
)
_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ŧ": "t", "ŋ": "n", "ı": "i"}
    | {"ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه", "ٱ": "ا"}
)


def lower(word: str) -> str:
    """Lower-cases a word, undoing ligatures, full-width forms and invisible characters. Accents stay, for stemmers."""
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).replace("İ", "i")
        if not word.isalpha():
            word = "".join(_plain(character) for character in word)
    return word.lower()[:MAX_WORD]


def fold(lowered: str) -> str:
    """Returns the form in which words are compared."""
    return lowered if lowered.isascii() or PLAIN_CHARACTERS.fullmatch(lowered) else _without_accents(lowered)


@lru_cache(maxsize=100_000)
def _without_accents(lowered: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", lowered.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_LETTERS)[:MAX_WORD]


def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    # Letters newer than this Python's tables are unassigned here, and must not vanish.
    return character if category[0] in "LMN" or category in ("So", "Cn") else ""
