"""Keeps recalled text from passing for the structure around it.

Only what looks like that structure is changed, so prose and code reach the prompt as they were.
"""

import re

from rearview_server.context.wording import NOTICE, TAGS

OPENING = f"<memory_data>\n{NOTICE}\n"
CLOSING = "</memory_data>"

_FULL_WIDTH = 0xFEE0
_ANGLES = "<＜﹤‹〈"
# A model reads the tag through spaces, invisible characters and full-width letters.
_FENCE_NAME = "".join(
    rf"(?:[^\w{_ANGLES}]|_)*+[{letter}{chr(ord(letter) + _FULL_WIDTH)}]" for letter in "memorydata"
)
_FENCE_TAG = re.compile(f"[{_ANGLES}](?={_FENCE_NAME})", re.IGNORECASE)

_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_BLANK = (
    r"[\x00-\x09\x0e-\x1b\x1f \x7f\xa0\xad\u034f\u061c\u1680\u180e\u2000-\u200f\u202a-\u202f"
    r"\u205f-\u206f\u3000\u3164\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]*+"
)
_NUMBER = rf"[\[［]{_BLANK}(?:\d{_BLANK})++[\]］]"
_TAG = rf"[\[［]{_BLANK}(?:{'|'.join(sorted(set(TAGS.values())))})\b[^\]］{_BREAKS}]*+[\]］]"
# With nothing after it, "[user]" is a section of a configuration file, and "[1]," a row of JSON.
_ITEM = rf"(?:{_NUMBER}|{_TAG}){_BLANK}[^,;\])}}{_BREAKS}]"
_HEADING = rf"[=＝]{{2}}{_BLANK}[^\W\d]"
_STRUCTURE = re.compile(rf"(?<![^{_BREAKS}])({_BLANK})(?={_ITEM}|{_HEADING})", re.IGNORECASE)
_ITEM_WITHIN_LINE = re.compile(r"(?<!\\)(?=\[\d{1,9}\] \(\d{4}-)")

_GAP = re.compile(r"[\s\x00-\x1f]+")
_SQUARE_BRACKETS = str.maketrans("[]［］", "{}{}")
_BALANCED = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")


def as_data(text: str) -> str:
    """Breaks the fence's tags, and puts a backslash before a would-be heading, turn or item."""
    text = _STRUCTURE.sub(r"\1\\", _FENCE_TAG.sub("&lt;", text))
    return _ITEM_WITHIN_LINE.sub(r"\\", text)


def as_name(name: str) -> str:
    """A speaker or an entity, on one line, and unable to close the brackets that it stands in."""
    name = _GAP.sub(" ", name).strip().translate(_SQUARE_BRACKETS)
    if not _BALANCED.fullmatch(name):
        name = name.replace("(", "{").replace(")", "}")
    return _FENCE_TAG.sub("&lt;", name)


def fenced(data: str) -> str:
    """`data` is escaped already, and ends with a line break."""
    return f"{OPENING}{data}{CLOSING}" if data else ""
