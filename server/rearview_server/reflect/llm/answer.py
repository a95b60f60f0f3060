"""The form of an answer. Its items are validated one by one, so a bad one costs only itself."""

from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from rearview_server.reflect.llm.json_values import CutOffError, json_values


class UnusableError(Exception):
    """The answer as a whole. The message completes "The answer cannot be used:"."""


class DroppedError(Exception):
    """One item. The message completes "It was dropped, because", and quotes nothing."""


def _one_line(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        return value
    text = "" if value is None else str(value).encode(errors="replace").decode()
    return " ".join(text.replace("\0", " ").split())


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value] if value else []


def _lines(value: Any) -> Any:
    return [line for line in map(_one_line, _listed(value)) if line and isinstance(line, str)]


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Line = Annotated[str, BeforeValidator(_one_line)]
Lines = Annotated[list[str], BeforeValidator(_lines)]
Score = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=1000)]
Kind = Literal["fact", "preference", "event", "relation", "alias"]


class _Item(BaseModel):
    # Other fields, such as an order to delete, are ignored.
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class SummaryItem(_Item):
    requests: Lines = []
    facts: Lines = []
    open_items: Lines = []
    preferences: Lines = []


class ClaimItem(_Item):
    turn: Line
    kind: Annotated[Kind, BeforeValidator(_lowered)] = "fact"
    subject: Line = ""
    attribute: Line
    value: Line


class ExperienceItem(_Item):
    first_turn: Line = ""
    last_turn: Line = ""
    problem: Line
    symptoms: Lines = []
    decisions: Lines = []
    solution: Line = ""
    pitfalls: Lines = []
    tags: Lines = []
    solved: bool
    steps: Count
    dead_ends: Count
    non_obviousness: Score
    recurrence: Score


class _ClaimsForm(_Item):
    claims: list[ClaimItem]


class _WholeForm(_Item):
    claims: list[ClaimItem]
    summary: SummaryItem
    experience: ExperienceItem | None


class Answer(_Item):
    """Of the right shape, with its items still unchecked."""

    summary: Any = None
    claims: list[Any] | None = None
    experience: Any = None


_ItemT = TypeVar("_ItemT", bound=_Item)


@cache
def answer_schema(*, claims_only: bool) -> dict[str, Any]:
    return (_ClaimsForm if claims_only else _WholeForm).model_json_schema(mode="serialization")


def read_answer(text: str, example: dict[str, Any]) -> Answer:
    """Takes the last JSON that is an answer, since a model may first repeat or draft one."""
    if not text:
        raise UnusableError("it is empty")
    claims_only = "summary" not in example
    try:
        values = json_values(text)
    except CutOffError:
        raise UnusableError("its JSON is cut off or lacks a closing bracket") from None
    if not values:
        raise UnusableError("it holds no valid JSON")
    if claims_only and text.strip("`\n ").removeprefix("json").strip() == "[]":
        return Answer()
    values.reverse()
    for value in sorted(values, key=lambda it: (it == example, isinstance(it, list))):
        answer = {"claims": value} if _is_list_of_claims(value) else value
        if isinstance(answer, dict) and _is_answer(answer, claims_only):
            return Answer.model_validate(answer)
    raise UnusableError("its JSON is not of the form that was asked for")


def validated(form: type[_ItemT], item: Any) -> _ItemT:
    try:
        return form.model_validate(item)
    except ValidationError as error:
        fields = sorted({str(it["loc"][0]) for it in error.errors() if it["loc"]})
    problem = f"lacks a valid {', '.join(fields)}" if fields else "is not an object"
    raise DroppedError(f"it {problem}")


def _is_list_of_claims(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(it, dict) and {"attribute", "value"} <= it.keys() for it in value
    )


def _is_answer(answer: dict[str, Any], claims_only: bool) -> bool:
    summary, claims = answer.get("summary"), answer.get("claims")
    if claims_only or not isinstance(claims, list | None):
        return isinstance(claims, list)
    has_summary = isinstance(summary, dict) and summary.keys() & SummaryItem.model_fields.keys()
    says_nothing_outright = claims == [] and answer.get("summary", "") is None
    return bool(has_summary or claims or answer.get("experience") or says_nothing_outright)
