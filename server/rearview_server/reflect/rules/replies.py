"""Reads a turn of troubleshooting in the light of what came before it.

"Nope." and "It dropped again." have no cue of their own. Their place makes them verdicts.
"""

import re
from dataclasses import replace

from rearview_server.reflect.rules.acts import is_request, without_opener
from rearview_server.reflect.rules.imperatives import is_imperative
from rearview_server.reflect.rules.steps import Step, Voice, marks_in, terms_of
from rearview_server.text import cues
from rearview_server.text.folding import fold
from rearview_server.text.troubleshooting import RULES, Mark

Steps = tuple[Step, ...]

_SUGGESTION = RULES.finder("suggestions")
_PROPOSAL = RULES.finder("proposals")
_INQUIRY = RULES.finder("inquiries")
_COMPLAINT = re.compile(rf"n't|{RULES.finder('complaints', 'denials').pattern}")
_OF_ONESELF = re.compile(r"(?:i|we)\b|我(?![的家们])")
_WISH = RULES.finder("wishes")
_GO_AHEAD = re.compile(
    rf"(?<!that )(?<!this )(?:{RULES.finder('go_aheads').pattern})"
    rf"|{RULES.pattern('chores')}[好完]了"
)
_TROUBLE = RULES.finder("troubles")
_NO = re.compile(rf"(?:{RULES.finder('noes').pattern})(?:[,.!。]|$)|{RULES.pattern('no_starts')}")
_UNCHANGED = re.compile(rf"{RULES.finder('persistence', 'sameness').pattern}")
_LIKEWISE = RULES.finder("likewise")
_RELIEF = re.compile(rf"{RULES.finder('reliefs').pattern}|[a-z] now(?:,|\W*$)|[能有][^,]{{1,4}}了")
_CEASED = re.compile(r"不(?![行了用对动能])[^,。]{1,3}了")
_NEGATION = re.compile(rf"n't|{RULES.finder('denials').pattern}")
_NOT_YET = RULES.finder("hopes", "intentions")
_THANKS = RULES.finder("thanks")
_WITHDRAWAL = RULES.finder("withdrawals")
_AGAIN = RULES.finder("agains")
_BARE_RELAPSE = re.compile(
    r"(?:^|, )(?:and |but |now )?(?:it's|it is|they're|they are) back(?! (?:up|on|to|in)\b|\w)"
    rf"|(?:^|,){RULES.pattern('relapse_leads')}{{0,2}}又[^,]{{1,6}}了"
)
_PRONOUN = re.compile(r"(?:^|, )(?:and |but |now )?(?:it|they|that|same)\b")


def is_about_a_thing(opening: Steps) -> bool:
    """Whether it tells how a thing behaves, which may turn out to be a fault."""
    told = (fold(it.text) for it in opening if it.has(Mark.THING) and not is_request(it.text))
    return any(not _OF_ONESELF.match(it) and not _WISH.search(it) for it in told)


def is_complaint(opening: Steps) -> bool:
    return any(_COMPLAINT.search(fold(it.text)) for it in opening)


def with_advice(steps: Steps) -> Steps:
    """Marks what the agent tells the user to do."""
    return tuple(_as_advice(it) if it.voice is Voice.AGENT else it for it in steps)


def _as_advice(step: Step) -> Step:
    said = fold(without_opener(step.text))
    if step.has(Mark.WARNING | Mark.DEAD_END | Mark.SURRENDER):
        return step
    if step.has(Mark.QUESTION):
        is_advice = bool(_PROPOSAL.search(said))
    else:
        is_advice = step.has(Mark.ACTION) or bool(_SUGGESTION.search(said)) or is_imperative(said)
    if not is_advice:
        return step
    if not step.has(Mark.ACTION) and (step.has(Mark.LOOK) or _INQUIRY.search(said)):
        return replace(step, marks=step.marks | Mark.ADVICE | Mark.LOOK)
    return replace(step, marks=step.marks & ~Mark.QUESTION | Mark.ADVICE | Mark.ACTION)


def as_reply(steps: Steps, before: Steps) -> Steps:
    """Marks a user's verdict on the agent's turn before, if it gives one outright."""
    said = [fold(it.text) for it in steps]
    if not any(it.has(Mark.ADVICE) for it in before):
        # "Does it start in safe mode?" is a thing to try, if the fault shows there too.
        is_test = before[-1].has(Mark.QUESTION) and steps[0].has(Mark.FAULT)
        return as_failure(steps) if is_test and _LIKEWISE.search(said[0]) else steps
    # "Done" says that the advice was followed, and not that it helped.
    steps = tuple(
        replace(step, marks=step.marks & ~Mark.SUCCESS) if _is_go_ahead(text) else step
        for step, text in zip(steps, said, strict=True)
    )
    marks = marks_in(steps)
    if marks & (Mark.SUCCESS | Mark.SURRENDER | Mark.NEW_TOPIC):
        return steps
    told = [text for it, text in zip(steps, said, strict=True) if not it.has(Mark.QUESTION)]
    if told and Mark.DEAD_END not in marks and _is_relief(told, marks):
        return (*steps[:-1], replace(steps[-1], marks=steps[-1].marks | Mark.SUCCESS))
    # A "no" may only answer a question that came with the advice.
    is_no = not before[-1].has(Mark.QUESTION) or before[-1].has(Mark.ADVICE)
    if Mark.DEAD_END in marks or any(
        _UNCHANGED.search(it) or (is_no and _NO.match(it)) for it in told
    ):
        return as_failure(steps)
    return steps


def _is_go_ahead(said: str) -> bool:
    first, _, rest = said.partition(",")
    is_bare = cues.is_small_talk(_GO_AHEAD.sub(" ", said))
    return bool(_GO_AHEAD.search(said)) and (
        is_bare or bool(_GO_AHEAD.search(first) and _UNCHANGED.search(rest))
    )


def _is_relief(told: list[str], marks: Mark) -> bool:
    said = " ".join(told)
    if _NOT_YET.search(said) or _UNCHANGED.search(said):
        return False
    if _CEASED.search(said):
        return True
    is_clouded = Mark.FAULT in marks or _NEGATION.search(said) or _GO_AHEAD.search(said)
    return not is_clouded and any(_RELIEF.search(it) for it in told)


def leaves_it_unsolved(reply: Steps, advice: Steps) -> bool:
    """Whether more advice after this reply shows that the last did not help."""
    if marks_in(reply) & (Mark.SUCCESS | Mark.DEAD_END | Mark.SURRENDER):
        return False
    if not any(Mark.ADVICE | Mark.ACTION in it.marks for it in advice):
        return False  # What a look shows is a finding.
    if advice[-1].has(Mark.QUESTION) or any(_INQUIRY.search(fold(it.text)) for it in advice):
        return any(it.has(Mark.FAULT) for it in reply)
    said = (fold(it.text) for it in reply if not it.has(Mark.QUESTION))
    return any(
        not cues.is_small_talk(_GO_AHEAD.sub(" ", it)) and not _NOT_YET.search(it) for it in said
    )


def as_failure(steps: Steps, more: Mark = Mark.NONE) -> Steps:
    """One sentence becomes the verdict, so that a turn makes one dead end."""
    verdict = max(
        reversed(steps),
        key=lambda it: (it.has(Mark.DEAD_END), not it.has(Mark.QUESTION), it.has(Mark.FAULT)),
    )
    cleared = ~(Mark.SUCCESS | Mark.DEAD_END | Mark.FIX)
    return tuple(
        replace(
            it, marks=it.marks & cleared | (Mark.DEAD_END | more if it is verdict else Mark.NONE)
        )
        for it in steps
    )


def withdraws(steps: Steps, problem: Steps) -> bool:
    """Whether a turn says that a fault which seemed mended is back."""
    if marks_in(steps) & (Mark.NEW_TOPIC | Mark.FIX):
        return False
    for step in reversed(steps):
        if step.is_prose and _tells_of_relapse(step, problem):
            return True
        if step.has(Mark.SUCCESS):
            break
    return False


def _tells_of_relapse(step: Step, problem: Steps) -> bool:
    said = fold(step.text)
    cue = _WITHDRAWAL.search(said) or _BARE_RELAPSE.search(said) or _AGAIN.search(said)
    if not cue or step.has(Mark.WARNING) or _NOT_YET.search(said, 0, cue.start()):
        return False
    if step.voice is not Voice.USER and step.has(Mark.ACTION | Mark.CAUSE | Mark.QUESTION):
        return False  # The agent looks back on a dead end.
    if not step.has(Mark.FAULT) and (
        _THANKS.search(said) or _NEGATION.search(said, 0, cue.start())
    ):
        return False
    if cue.re is _WITHDRAWAL:
        return True
    if step.has(Mark.SUCCESS) and not step.has(Mark.FAULT):
        return False
    if cue.re is _BARE_RELAPSE:
        return True
    trouble = " ".join(it.text for it in problem)
    is_shared = bool(terms_of(_AGAIN.sub(" ", said)) & terms_of(trouble))
    if step.has(Mark.FAULT):
        is_vague = _PRONOUN.search(said) or _TROUBLE.search(said) or len(terms_of(said)) <= 1
        return is_shared or bool(is_vague)
    # After "it won't print", "it prints again" is good news.
    is_of_user = step.voice is Voice.USER and not _OF_ONESELF.match(said)
    return is_of_user and is_shared and not _NEGATION.search(fold(trouble))
