"""Writes a summary's four parts out as one text."""

from rearview.v1.memory_pb2 import SummaryParts
from rearview_server.text.scripts import is_chinese

_HEADINGS = {
    "requests": ("Requests:", "请求："),
    "facts": ("Confirmed facts:", "已确认事实："),
    "open_items": ("Open items:", "待办事项："),
    "preferences": ("Preferences:", "偏好："),
}
REQUESTS_HEADINGS = _HEADINGS["requests"]


def summary_text(parts: SummaryParts) -> str:
    """A part with no lines has no heading."""
    lines = {name: getattr(parts, name) for name in _HEADINGS}
    in_chinese = is_chinese(" ".join(line for part in lines.values() for line in part))
    return "\n".join(
        "\n".join([_HEADINGS[name][in_chinese], *part]) for name, part in lines.items() if part
    )
