"""Takes a text apart into the sentences that its speaker means, and reads each."""

import re
from collections.abc import Iterator

from rearview_server.text.chunks import split_sentences
from rearview_server.text.scripts import HAN
from rearview_server.text.statements.carrying import Carrier
from rearview_server.text.statements.chinese import CHINESE
from rearview_server.text.statements.clauses import SentenceReader
from rearview_server.text.statements.english import ENGLISH
from rearview_server.text.statements.framing import Framing
from rearview_server.text.statements.language import Language
from rearview_server.text.statements.mood import frame_start, is_specimen, retracts
from rearview_server.text.statements.openings import SPEAKER
from rearview_server.text.statements.own_words import before_handover, own_words
from rearview_server.text.statements.sentence import Sentence, Span, lower, plain_form
from rearview_server.text.statements.statement import Statement

# Past these lengths a text is a document, and a sentence is not prose.
_MAX_TEXT_LENGTH = 32_000
_MAX_SENTENCE_LENGTH = 1_000
_MAX_QUESTION_LENGTH = 300
_MAX_RETRACTION_LENGTH = 60
# These bound the work on one text. A long clause counts as several.
_MAX_CLAUSES = 300
_CLAUSE_LENGTH = 40

_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile(r"[a-z][-a-z\d_.']*")


def read_text(text: str, asked: str, is_note: bool) -> Iterator[Statement]:
    own = own_words(text)
    low, sentences = _sentences(own if own == text else own_words(before_handover(text)))
    found = list(_candidates(sentences, _question(asked), is_note))
    if not found:
        return
    framing = Framing(low, [value for _, value in found])
    for statement, value in found:
        if framing.is_meant(value, is_of_speaker=statement.subject == SPEAKER):
            yield statement


def _candidates(
    sentences: list[Sentence], question: str, is_note: bool
) -> Iterator[tuple[Statement, Span]]:
    """What each sentence states, and where in the text its value is."""
    unframed = clauses = 0
    for number, sentence in enumerate(sentences):
        before = _before(sentences, number)
        if not (reader := _reader(sentence, before, "" if number else question, is_note)):
            continue
        if clauses >= _MAX_CLAUSES:
            return
        statements = list(reader.statements())
        clauses += max(reader.clauses_read, len(sentence.low) // _CLAUSE_LENGTH)
        if not statements or is_specimen(sentence.low):
            continue
        # Few sentences get this far, so frames and retractions are only looked for now.
        if any(frame_start(earlier.low) is not None for earlier in sentences[unframed:number]):
            return
        unframed = number
        after = sentences[number + 1].low if number + 1 < len(sentences) else ""
        if not retracts(sentence.low) and not retracts(after[:_MAX_RETRACTION_LENGTH]):
            yield from _before_frame(sentence, statements)


def _before(sentences: list[Sentence], number: int) -> str:
    """The sentences in which a subject that is left out may have been named."""
    if not number or not sentences[number].low.isascii():
        return sentences[number - 1].low if number else ""
    return " ".join(it.low[-_MAX_SENTENCE_LENGTH:] for it in sentences[max(number - 4, 0) : number])


def _before_frame(
    sentence: Sentence, statements: list[tuple[Statement, Span]]
) -> Iterator[tuple[Statement, Span]]:
    """The text of a clause with no subject is its whole sentence, so its value places it."""
    frame = frame_start(sentence.low)
    meant = sentence.written[:frame]
    whole_clauses = meant[: max(meant.rfind("，"), 0)]
    for statement, (start, end) in statements:
        is_before = statement.text in meant or statement.value in whole_clauses
        if is_before or statement.attribute == "instruction":
            yield statement, (sentence.start + start, sentence.start + end)


def _reader(sentence: Sentence, before: str, question: str, is_note: bool) -> SentenceReader | None:
    if len(sentence.low) > _MAX_SENTENCE_LENGTH:
        return None
    language = _language(sentence.low)
    if not (question or is_note or language.may_state(sentence.low)):
        return None
    # An answer may be a bare name or number, in no language.
    if question and language is ENGLISH and " " not in sentence.low:
        language = _language(question)
    carrier = Carrier(language, sentence.low, before, question, is_note)
    return SentenceReader(language, sentence, carrier, question)


def _sentences(text: str) -> tuple[str, list[Sentence]]:
    """The text in lower case, and its sentences."""
    written = text[:_MAX_TEXT_LENGTH]
    plain = plain_form(written)
    low = lower(plain)
    sentences: list[Sentence] = []
    end = 0
    for piece in split_sentences(plain):
        start = plain.index(piece, end)
        end = start + len(piece)
        sentences.append(Sentence(written[start:end], piece, low[start:end], start))
    # The last one may have been cut short of the word that changes its sense.
    return low, sentences[:-1] if len(text) > len(written) else sentences


def _question(asked: str) -> str:
    """The question that ends a turn, unless there are several that an answer could be for."""
    if not asked:
        return ""
    sentences = split_sentences(lower(plain_form(asked[-_MAX_QUESTION_LENGTH:])))
    questions = [it for it in sentences if it.endswith(("?", "？"))] or sentences[-1:]
    return questions[0] if len(questions) == 1 and frame_start(questions[0]) is None else ""


def _language(low: str) -> Language:
    if low.isascii() or not (characters := len(_HAN.findall(low))):
        return ENGLISH
    is_english = low.startswith(("i ", "i'", "my ")) or len(_LATIN_WORD.findall(low)) > characters
    return ENGLISH if is_english and not _HAN.match(low) else CHINESE
