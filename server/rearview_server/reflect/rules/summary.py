"""Makes a session's summary from its most telling sentences."""

from rearview_server.reflect.reflector import Summary, Window


def summarise(window: Window) -> Summary | None:
    return None
