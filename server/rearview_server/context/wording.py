"""The words of a context and of Chat's prompt, as the TOML files here give them."""

import tomllib
from importlib.resources import files
from typing import Any

from rearview.v1.context_pb2 import SectionKind


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


_WORDING = read_data("wording")

NOTICE: str = _WORDING["notice"]
CUT_MARK: str = _WORDING["cut_mark"]
OUTDATED: str = _WORDING["outdated"]
PARTLY_OUTDATED: str = _WORDING["partly_outdated"]
DISPUTED: str = _WORDING["disputed"]
ALSO: str = _WORDING["alias"]
CONFIDENCE: str = _WORDING["confidence"]
CHAT: str = _WORDING["chat"]
TAGS: dict[str, str] = _WORDING["tags"]
HEADINGS = {
    SectionKind.Value(kind): f"== {title} ==\n" for kind, title in _WORDING["headings"].items()
}
