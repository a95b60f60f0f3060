"""Whether a statement of a new value really ends the old one."""

from datetime import date

from rearview_server.text.dates import find_dates
from rearview_server.text.folding import fold
from rearview_server.text.phrases import Phrases
from rearview_server.text.statements import Statement
from rearview_server.text.statements.mood import speaks_of_change

_RULES = Phrases("exchanges")
_ADDITION, _DURATION, _DISTRICT = map(_RULES.finder, ("additions", "durations", "districts"))
_COUNTRIES = _RULES.words("countries")
# People tell of "last month" or "last year" as news. Only an older change is history.
_DAYS_OF_NEWS = 366


def only_adds(statement: Statement) -> bool:
    """For one that speaks of no change: a second job, or the same home on another scale."""
    if statement.attribute != "residence":
        return _ADDITION.search(fold(statement.text)) is not None
    place = fold(statement.value).removeprefix("the ")
    return place in _COUNTRIES or _DISTRICT.search(place) is not None


def days_since_change(statement: Statement, today: date) -> int:
    """0 unless it dates a change, and long ago."""
    if not speaks_of_change(statement.text) or _DURATION.search(fold(statement.text)):
        return 0
    days = min(((today - it.last).days for it in find_dates(statement.text, today)), default=0)
    return days if days > _DAYS_OF_NEWS else 0
