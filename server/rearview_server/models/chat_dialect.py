"""Learns from an endpoint's refusals which options of a chat request it takes."""

import re
from collections.abc import Mapping
from typing import Any

from rearview_server.models.chat_failures import StatusError
from rearview_server.models.llm import Prompt

# Not 0, so that a job that is redone may get another answer.
_TEMPERATURE = 0.2
# The forms of each option, best first. A refusal that names no option steps down the first here.
_FORMS = {
    "format": ("json_schema", "json_object", ""),
    "temperature": ("temperature", ""),
    "limit": ("max_tokens", "max_completion_tokens", ""),
}
_NAMED_BY = {
    "format": re.compile(r"response[ _]?format|json[ _](?:schema|object|mode)|grammar|structured"),
    "temperature": re.compile("temperature"),
    "limit": re.compile(r"max[ _]?(?:completion[ _]|output[ _]?)?tokens"),
}
_CRASHES_BEFORE_BARE_REQUEST = 2

Forms = Mapping[str, str]
"""The form in which each option is sent, or "" if it is left out."""


class Dialect:
    """For one thread. Only a request that succeeded changes the forms of later ones."""

    def __init__(self) -> None:
        self._forms = {option: forms[0] for option, forms in _FORMS.items()}
        self._accepted: set[str] = {""}
        self._crashes = 0
        self._answers_bare_requests = False

    def first_forms(self, prompt: Prompt) -> Forms:
        return {
            option: form
            for option, form in self._forms.items()
            if option != "format" or prompt.json_schema is not None
        }

    def take_bare_turn(self) -> bool:
        """Whether to send no options this once.

        A plain 500 may be an outage or an option that crashes the endpoint. Only a bare request
        tells which, and it takes a call's place so that an outage costs one request a call.
        """
        if self._crashes < _CRASHES_BEFORE_BARE_REQUEST:
            return False
        self._crashes = 0
        return True

    def after_failure(self, forms: Forms, failure: StatusError) -> Forms | None:
        """The plainer forms to try next, or None if the options are not to blame."""
        if not failure.may_be_about_options:
            return None
        sent = [option for option, form in forms.items() if form]
        suspects = [option for option in sent if _NAMED_BY[option].search(failure.complaint)]
        untried = [option for option in sent if forms[option] not in self._accepted]
        if not suspects and untried:
            if failure.is_refusal or self._answers_bare_requests:
                suspects = untried
            else:
                self._crashes += 1
        if not suspects:
            return None
        option = suspects[0]
        return {**forms, option: _FORMS[option][_FORMS[option].index(forms[option]) + 1]}

    def after_success(self, forms: Forms) -> None:
        self._crashes = 0
        self._answers_bare_requests = not forms
        self._accepted.update(forms.values())
        for option, form in forms.items():
            self._forms[option] = max(form, self._forms[option], key=_FORMS[option].index)


def request_options(forms: Forms, prompt: Prompt) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if limit := forms.get("limit"):
        options[limit] = prompt.max_tokens
    if forms.get("temperature"):
        options["temperature"] = _TEMPERATURE
    if kind := forms.get("format"):
        options["response_format"] = {"type": kind}
        if kind == "json_schema":
            options["response_format"][kind] = {"name": "answer", "schema": prompt.json_schema}
    return options
