"""Applies templates to a clause."""

import re
from typing import NamedTuple

from rearview_server.text.statements.attributes import choice_of, read_attribute
from rearview_server.text.statements.language import Item, Language
from rearview_server.text.statements.sentence import Sentence
from rearview_server.text.statements.statement import Nature
from rearview_server.text.statements.templates import Template
from rearview_server.text.statements.values import read_list, read_value


class Finding(NamedTuple):
    nature: Nature
    attribute: str
    item: Item
    subject: str | None = None
    """Set if it is not the subject of the clause."""


def apply_templates(
    language: Language,
    section: str,
    sentence: Sentence,
    start: int,
    marks: frozenset[str],
) -> list[Finding]:
    """What the templates find. Of two for the same words or attribute, the earlier counts."""
    findings: dict[int, Finding] = {}
    for template in language.templates(section, sentence.low, start, marks):
        if findings and any(it.attribute == template.attribute for it in findings.values()):
            continue
        if match := template.pattern.match(sentence.low, start):
            for item in _items(language, template, sentence, match):
                value = sentence.low[item.start : item.end]
                if attribute := _attribute(language, template, match, marks, value):
                    finding = Finding(template.nature, attribute, item, template.subject)
                    findings.setdefault(item.end, finding)
    return sorted(findings.values(), key=lambda finding: finding.item) if findings else []


def relation(language: Language, noun: str) -> str:
    return "pet" if noun in language.words["pet"] else read_attribute(noun).key


def _items(
    language: Language, template: Template, sentence: Sentence, match: re.Match[str]
) -> list[Item]:
    if template.checked_kind:
        start, limit = match.span("checked")
        checked = read_value(language, template.checked_kind, sentence, start, limit)
        if not checked or checked.stop < limit:
            return []
    if "value" not in match.re.groupindex:
        return [Item(match.end(), match.end(), match.end())]
    start, limit = match.span("value")
    if not template.kind:
        return [Item(start, start + len(match["value"].rstrip()), match.end())]
    if template.ends_in_value:
        limit = len(sentence.low)
    items = read_list(language, template.kind, sentence, start, limit)
    while items and template.ending and not template.ending.match(sentence.low, items[-1].stop):
        items.pop()
    if not template.ends_in_value:
        if not items or items[-1].stop < limit:
            return []
        items[-1] = items[-1]._replace(stop=match.end())
    return items if read_attribute(template.attribute).is_additive else items[:1]


def _attribute(
    language: Language, template: Template, match: re.Match[str], marks: frozenset[str], value: str
) -> str:
    attribute = template.attribute
    if "attribute" in match.re.groupindex:
        attribute = relation(language, match["attribute"])
    if "not" in marks and "not" not in template.flags:
        if attribute == "likes":
            return "dislikes"
        is_deniable = template.nature is Nature.FACT and not attribute.startswith("not_")
        return f"not_{attribute}" if is_deniable else ""
    if attribute == "preferred":
        return f"preferred_{choice}" if (choice := choice_of(value)) else "likes"
    return attribute
