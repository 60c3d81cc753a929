"""Parses RTF into its body, its side stories (headers, notes, comments, text boxes) and its objects, in one pass."""

import re
from datetime import datetime

from bucketsearch.extract.formats.ole.code_pages import WESTERN, of_charset, of_code_page
from bucketsearch.extract.support.charset import is_valid
from bucketsearch.extract.support.typography import plain_text, superscript
from bucketsearch.extract.support.word_fields import shown_by_code

_MAX_DEPTH = 100_000

_CHARACTERS = {
    **dict.fromkeys(b"par line row nestrow sect page column \n \r".split(b" "), "\n"),
    **dict.fromkeys(b"tab cell nestcell \t".split(b" "), "\t"),
    **dict.fromkeys(b"emspace enspace qmspace chftn chpgn ~".split(), " "),
    b"emdash": "—", b"endash": "–", b"bullet": "•", b"lquote": "‘", b"rquote": "’", b"ldblquote": "“",
    b"rdblquote": "”", b"_": "-", b"zwj": "\u200d", b"zwnj": "\u200c",
}  # fmt: skip
# The section of each. Text boxes belong to none.
_SIDE_STORIES = {
    **dict.fromkeys(b"header headerl headerr headerf".split(), "header"),
    **dict.fromkeys(b"footer footerl footerr footerf".split(), "footer"),
    b"footnote": "footnotes", b"annotation": "comments", b"atnauthor": "comments", b"shptxt": "", b"dptxbxtext": "",
}  # fmt: skip
# `shprslt` and `nonesttables` repeat text for older programs.
_SKIPPED = frozenset(
    b"colortbl stylesheet nonshppict shprslt nonesttables listtable listoverridetable revtbl filetbl xe tc "
    b"ftnsep ftnsepc aftnsep aftnsepc sn pntxta pntxtb objclass objname bkmkstart bkmkend "
    b"moMathParaPr mfPr mnaryPr mradPr mdPr mmPr mbarPr mgroupChrPr meqArrPr mboxPr".split()
)
_CODE_PAGES = {b"mac": 10000, b"pc": 437, b"pca": 850}
_DESTINATIONS = frozenset(b"fonttbl info title author keywords creatim fldinst objdata pict sp upr ud htmltag".split())
_WORDS = {*_SIDE_STORIES, *_SKIPPED, *_CODE_PAGES, *_DESTINATIONS, *filter(bytes.isalpha, _CHARACTERS)}
_WORDS |= set(b"u uc f deff plain deleted mvfrom ansicpg bin super sub nosupersub".split())
# A group that starts with `\*` is skipped unless it is one of these.
_KNOWN_GROUPS = {
    *_SIDE_STORIES,
    *_DESTINATIONS,
    b"shpinst",
    b"shppict",
    b"do",
    b"nesttableprops",
    b"moMath",
    b"moMathPara",
}

# Most of a file is formatting, which the first line passes over without a turn of the loop in Python.
_TOKEN = re.compile(
    rb"(?:\\(?!(?:%b)(?![a-zA-Z]))[a-zA-Z]+(?:-?\d+)?[ ]?|[\r\n]){0,200}" % b"|".join(sorted(_WORDS))
    + rb"""(?: (?P<text>[^\\{}\r\n]+)
             | (?P<open>\{ (?:\s*\\\*\s*(?=\\(?P<optional>[a-zA-Z]+)))? )
             | (?P<close>\})
             | (?P<control>\\(?P<word>[a-zA-Z]+) (?:(?P<number>-?\d{1,10})\d*)? [ ]?)
             | (?P<hex>(?:\\'[0-9a-fA-F]{2}){1,1000})
             | \\(?P<symbol>.?)
             | )""",
    re.VERBOSE | re.DOTALL,
)
_STRUCTURE = re.compile(rb"\{|\}|\\(?:[{}\\]|bin(\d{1,10}) ?)")
# What stands in for a Unicode character. Writers that forget it must not lose the next character or paragraph.
_STAND_IN = re.compile(rb"[\r\n]*(?:\\'..|\\(?!u-?\d|par|cell|bin)[a-zA-Z]+(?:-?\d+)? ?|\\[^a-zA-Z]|[^{}\\\r\n])")
_FONT = re.compile(rb"\\(f|fcharset|cpg)(\d{1,10})| (CE|Cyr|Greek|Tur|Baltic);")
_CHARSET_BY_SUFFIX = {b"CE": 238, b"Cyr": 204, b"Greek": 161, b"Tur": 162, b"Baltic": 186}
_SYMBOL_CHARSET = 2
# Text that is shown in no font is in the file's code page.
_NO_FONT = -1
_WORD_ART = re.compile(rb"\s*\{\\sn\s+gtextUNICODE\s*\}")
_SHAPE_PICTURE = re.compile(rb"\s*\{\\sn\s+pib\s*\}(?=\s*\{\\sv\s*\{\\pict)")
_HTML_BREAK = re.compile(rb"</?(?:p|br|div|t[dhr]|li|h\d)\b", re.IGNORECASE)
_MORE_TEXT = re.compile(rb"\\par")
_TIME_UNIT = re.compile(rb"\\([a-z]+)(\d{1,4})")
_SURROGATE = re.compile("[\ud800-\udfff]")


class RichText:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = max(data.find(b"{"), 0)
        self._body: list[str] = []
        self._properties: dict[bytes, list[str]] = {}
        self.created: datetime | None = None
        self._sides: dict[str, list[list[str]]] = {}
        self.objects: list[bytes] = []
        self.pictures: list[memoryview] = []

        self._codec = WESTERN
        self._font_codecs: dict[int | None, str] = {}
        self._default_font: int | None = None
        # Some writers put UTF-8 where the format wants escapes.
        self._is_utf8 = not data.isascii() and is_valid(data, "utf-8")

        # What a group may change, and its end restores.
        self._story = self._body
        self._font: int | None = None
        self._stand_ins = 1
        self._is_deleted = False
        self._is_raised = False
        self._outer: list[tuple[list[str], int | None, int, bool, bool]] = []
        # By depth: the story that the field code of that group interrupted.
        self._field_codes: dict[int, list[str]] = {}
        self._before_alternatives = self._body
        # The two bytes of one character may come in different forms and groups, so they are decoded late.
        self._pending = bytearray()
        self._pending_story, self._pending_codec = self._body, WESTERN

        self._parse()
        self._flush()
        self.is_cut_short = bool(self._outer)

    def property_text(self, name: bytes) -> str:
        """Returns the document's `title`, `author` or `keywords`."""
        return _joined(self._properties.get(name, []))

    @property
    def body(self) -> str:
        return _joined(self._body)

    @property
    def sides(self) -> dict[str, str]:
        """The text outside the body, by section. Each story is given once, since headers are often repeated."""
        return {
            section: "\n".join(dict.fromkeys(_joined(story).strip() for story in stories))
            for section, stories in self._sides.items()
        }

    def _parse(self) -> None:
        data, match = self._data, _TOKEN.match
        while self._position < len(data) and len(self._outer) < _MAX_DEPTH and (token := match(data, self._position)):
            self._position = token.end()
            kind = token.lastgroup
            if kind == "control":
                self._control(token["word"], int(token["number"] or 1))
            elif kind == "text":
                if self._is_utf8 and not token["text"].isascii():
                    self._add(token["text"].decode(errors="replace"))
                else:
                    self._add_bytes(token["text"])
            elif kind == "open":
                self._outer.append((self._story, self._font, self._stand_ins, self._is_deleted, self._is_raised))
                if token["optional"] and token["optional"] not in _KNOWN_GROUPS:
                    self._skip_group()
            elif kind == "close":
                self._close()
            elif kind == "hex":
                self._add_bytes(bytes.fromhex(token["hex"].replace(b"\\'", b"").decode()))
            elif kind == "symbol":
                if token["symbol"] in (b"\\", b"{", b"}"):
                    self._add_bytes(token["symbol"])
                else:
                    self._add(_CHARACTERS.get(token["symbol"], ""))

    def _close(self) -> None:
        if (story := self._field_codes.pop(len(self._outer), None)) is not None:
            self._flush()
            story.append(shown_by_code("".join(self._story)))
        if self._outer:
            self._story, self._font, self._stand_ins, self._is_deleted, is_raised = self._outer.pop()
            self._set_raised(is_raised)
        # After the last brace comes padding, unless the writer closed one group too many.
        if not self._outer and not _MORE_TEXT.search(self._data, self._position, self._position + 4096):
            self._position = len(self._data)

    def _control(self, word: bytes, number: int) -> None:
        if word == b"f":
            self._font = number
        elif word in _CHARACTERS:
            self._add(_CHARACTERS[word])
        elif word == b"u":
            self._add_unicode(number)
        elif word == b"plain":
            self._font, self._is_deleted = None, False
            self._set_raised(False)
        elif word in (b"super", b"sub", b"nosupersub"):
            self._set_raised(word == b"super" and number != 0)
        elif word == b"uc":
            self._stand_ins = number
        elif word in (b"deleted", b"mvfrom"):
            self._is_deleted = number != 0
        elif word in _SKIPPED:
            self._skip_group()
        elif word in _SIDE_STORIES:
            self._start_side_story(_SIDE_STORIES[word])
        elif word in _DESTINATIONS:
            self._destination(word)
        elif word == b"bin":
            self._position += max(number, 0)
        elif word == b"deff":
            self._default_font = number
        elif word == b"ansicpg" or word in _CODE_PAGES:
            self._codec = _byte_codec(_CODE_PAGES.get(word, number)) or self._codec

    def _destination(self, word: bytes) -> None:
        if word == b"fonttbl":
            self._read_fonts(self._skip_group())
        elif word == b"info":
            self._story = []
        elif word in (b"title", b"author", b"keywords"):
            self._story = self._properties[word] = []
            self._font = _NO_FONT
        elif word == b"creatim":
            self.created = _time(self._skip_group())
        elif word == b"fldinst":
            self._field_codes.setdefault(len(self._outer), self._story)
            self._story = []
        elif word == b"objdata":
            content = self._skip_group()
            if not self._is_deleted:
                self.objects.append(bytes(content))
        elif word == b"pict":
            content = self._skip_group()
            # A picture in a header is a letterhead.
            if self._story is self._body and not self._is_deleted:
                self.pictures.append(content)
        elif word == b"upr":
            # The same text follows twice: in the code page, then in Unicode under `ud`.
            self._before_alternatives, self._story = self._story, []
        elif word == b"ud":
            self._story = self._before_alternatives
        elif word == b"htmltag":
            # Mail keeps its HTML tags in these groups, and the text between them as ordinary RTF.
            if _HTML_BREAK.search(self._skip_group()):
                self._add("\n")
        elif _WORD_ART.match(self._data, self._position):
            self._start_side_story("")
        elif picture := _SHAPE_PICTURE.match(self._data, self._position):
            self._position = picture.end()
        else:
            self._skip_group()

    def _set_raised(self, is_raised: bool) -> None:
        if is_raised != self._is_raised:
            self._flush()
            self._is_raised = is_raised

    def _start_side_story(self, section: str) -> None:
        self._set_raised(False)
        self._story = []
        if not self._is_deleted:
            self._sides.setdefault(section, []).append(self._story)

    def _read_fonts(self, table: memoryview) -> None:
        font = None
        for word, number, suffix in _FONT.findall(table):
            if word == b"f":
                font = int(number)
            elif suffix:
                self._font_codecs.setdefault(font, of_charset(_CHARSET_BY_SUFFIX[suffix]) or WESTERN)
            elif word == b"fcharset" and int(number) == _SYMBOL_CHARSET:
                self._font_codecs[font] = WESTERN
            elif codec := _byte_codec(int(number)) if word == b"cpg" else of_charset(int(number)):
                self._font_codecs[font] = codec

    def _skip_group(self) -> memoryview:
        """Moves to the brace that closes this group, and returns what it passed."""
        start = position = self._position
        depth = 1
        while depth and (mark := _STRUCTURE.search(self._data, position)):
            position = mark.end() + int(mark[1] or 0)
            depth += (mark[0] == b"{") - (mark[0] == b"}")
        self._position = len(self._data) if depth else position - 1
        return memoryview(self._data)[start : self._position]

    def _add_unicode(self, number: int) -> None:
        code = number if 0 <= number <= 0x10FFFF else number & 0xFFFF
        # Symbol fonts put their bullets and ticks in this private range.
        self._add(" " if 0xF000 <= code <= 0xF0FF else chr(code))
        for _ in range(self._stand_ins):
            if not (stand_in := _STAND_IN.match(self._data, self._position)):
                break
            self._position = stand_in.end()

    def _add(self, text: str) -> None:
        if text and not self._is_deleted:
            self._flush()
            self._story.append(superscript(text) if self._is_raised else text)

    def _add_bytes(self, data: bytes) -> None:
        if self._is_deleted:
            return
        codec = self._font_codecs.get(self._default_font if self._font is None else self._font, self._codec)
        if self._story is not self._pending_story or codec != self._pending_codec:
            self._flush()
            self._pending_story, self._pending_codec = self._story, codec
        self._pending += data

    def _flush(self) -> None:
        if self._pending:
            text = self._pending.decode(self._pending_codec, "replace")
            self._pending_story.append(superscript(text) if self._is_raised else text)
            self._pending.clear()


def _byte_codec(code_page: int) -> str | None:
    """Files that declare UTF-16 still hold single bytes."""
    return None if code_page in (1200, 1201) else of_code_page(code_page)


def _time(group: memoryview) -> datetime | None:
    units = {word: int(number) for word, number in _TIME_UNIT.findall(group)}
    try:
        year, month, day, hour, minute, second = (units.get(word, 0) for word in b"yr mo dy hr min sec".split())
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def _joined(story: list[str]) -> str:
    text = plain_text("".join(story))
    if _SURROGATE.search(text):
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text
