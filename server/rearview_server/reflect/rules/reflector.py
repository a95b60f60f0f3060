"""Reflects by rules alone."""

from rearview_server.index.claims import statements_in
from rearview_server.precedence import paced
from rearview_server.reflect.recollection import recall_statements
from rearview_server.reflect.reflector import Finding, Reflection, Window
from rearview_server.reflect.rules.lessons import find_lessons
from rearview_server.reflect.rules.summary import summarise

_LONGEST_QUESTION = 500


class RulesReflector:
    def reflect(self, window: Window) -> Reflection:
        if not window.summary_limit:  # Loose notes are no conversation.
            found = [
                Finding(it, note) for note in paced(window.turns) for it in statements_in(note)
            ]
            return Reflection(findings=found)
        said_before = ["", *(turn.text[-_LONGEST_QUESTION:] for turn in window.turns)]
        findings = [
            Finding(statement, turn)
            for turn, asked in zip(window.turns, said_before, strict=False)
            if turn.id in window.unread
            for statement in statements_in(turn, asked, recall_statements)
        ]
        return Reflection(summarise(window), findings, find_lessons(window.turns))
