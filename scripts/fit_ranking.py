"""Fits the default plan's weights, and prints them for search/weights.py.

    python scripts/fit_ranking.py HOST:PORT locomo10.json examples/everyday.jsonl [MORE...]

It reads each signal from a running server's explanations, on the first half of each file only. A
server with a local model gives WITH_WORD_VECTORS, and one with an endpoint WITHOUT_WORD_VECTORS.
A file that is named twice counts twice.
"""

import math
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import grpc
import numpy as np

from rearview.v1.memory_pb2 import Memory
from rearview_server.bench.datasets import Conversation, Question, read_conversations
from rearview_server.bench.quality import loaded
from rearview_server.search.weights import WITH_WORD_VECTORS, WITHOUT_WORD_VECTORS
from rearview_server.text.terms import index_terms

POOL = 64
LOOKUPS_PER_CONVERSATION = 60
RIDGE = 0.3
# The data has few repeated words, labels, rival facts, very long turns or questions about
# "yesterday", so it cannot teach what these are for.
LEAST_WEIGHTS = {"keyword": 0.25, "entity": 3.0, "recency": 0.5, "too_long": 0.5, "off_date": 4.0}
SIGNALS = list(WITH_WORD_VECTORS | WITHOUT_WORD_VECTORS)


def in_short_messages(conversation: Conversation) -> Conversation:
    """One sentence a message, as people text. The evidence is the piece that fits best."""
    pieces: dict[str, list[Memory]] = {}
    for turn in conversation.turns:
        for number, text in enumerate(re.split(r"(?<=[.!?])\s+|\s+[-–—]\s+", turn.text.strip())):
            piece = Memory()
            piece.CopyFrom(turn)
            piece.id, piece.text = f"{turn.id}/{number}", text
            if text:
                pieces.setdefault(turn.id, []).append(piece)
    turns = [piece for some in pieces.values() for piece in some]
    terms = {turn.id: set(index_terms(turn.text)) for turn in turns}
    holders = Counter(term for held in terms.values() for term in held)
    names = {term for turn in turns for term in index_terms(turn.speaker)}

    def relabel(question: Question) -> Question:
        answer, asked = set(index_terms(question.answer)), set(index_terms(question.text)) - names

        def fit(piece: Memory) -> float:
            return math.fsum(
                0.001
                + math.log(len(turns) / holders[term]) * ((term in answer) + 0.3 * (term in asked))
                for term in terms[piece.id]
            )

        evidence = frozenset(max(pieces[id_], key=fit).id for id_ in question.evidence)
        return replace(question, evidence=evidence)

    return Conversation(turns, [relabel(it) for it in conversation.questions if it.answer])


def lookups(conversation: Conversation) -> list[Question]:
    """Searches for a few words said once. Questions alone would let a neighbour outrank them."""
    chance, questions = random.Random(0), []
    held = [set(index_terms(turn.text)) for turn in conversation.turns]
    for turn in chance.sample(conversation.turns, len(conversation.turns)):
        words, size = turn.text.split(), chance.randint(2, 6)
        start = chance.randint(0, max(len(words) - size, 0))
        text = " ".join(words[start : start + size])
        terms = set(index_terms(text))
        if terms and sum(terms <= other for other in held) == 1:
            questions.append(Question(text, frozenset([turn.id])))
    return questions[:LOOKUPS_PER_CONVERSATION]


def lessons(path: Path) -> Iterator[tuple[Conversation, float]]:
    """Conversations to learn from, each with its weight."""
    conversations = read_conversations(path)
    for conversation in conversations[: len(conversations) // 2]:
        yield conversation, 1.0
        if (short := in_short_messages(conversation)).questions:
            yield Conversation(short.turns, short.questions + lookups(short)), 0.5


def observe(channel: grpc.Channel, conversation: Conversation) -> tuple[np.ndarray, np.ndarray]:
    """For each question and each memory of its pool: the signals, and its share of the evidence."""
    signals = np.full((len(conversation.questions), POOL, len(SIGNALS)), np.nan)
    labels = np.zeros(signals.shape[:2])
    with loaded(channel, conversation) as space:
        for number, question in enumerate(conversation.questions):
            for place, hit in enumerate(space.search(question, POOL, explain=True).hits):
                raw = {signal.name: signal.raw_score for signal in hit.signals}
                signals[number, place] = [raw.get(name, 0) for name in SIGNALS]
                labels[number, place] = (hit.memory.id in question.evidence) / len(
                    question.evidence
                )
    return signals, labels


def fit(signals: np.ndarray, labels: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Minimises the listwise softmax loss, which is convex, by Newton's method.

    A weight that is not 0 in `held` stays as it is there.
    """
    padding, signals = np.isnan(signals[..., 0]) * -1e3, np.nan_to_num(signals)
    padding, signals = padding + signals @ held, signals * (held == 0)
    size, mass = signals.shape[-1], labels.sum(axis=1, keepdims=True)
    flat, weights = signals.reshape(-1, size), np.zeros(size)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = signals @ weights + padding
        logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return RIDGE / 2 * weights @ weights - (labels * logs).sum(), np.exp(logs)

    while True:
        current, chances = loss(weights)
        means = np.einsum("qp,qps->qs", chances, signals)
        gradient = (means * mass).sum(axis=0) - labels.ravel() @ flat + RIDGE * weights
        hessian = (flat * (chances * mass).reshape(-1, 1)).T @ flat - (means * mass).T @ means
        step = np.linalg.solve(hessian + RIDGE * np.eye(size), gradient)
        if gradient @ step < 0.01:
            return weights + held
        while loss(weights - step)[0] > current:
            step /= 2
        weights -= step


def main(address: str, *paths: str) -> None:
    signals, labels = [], []
    with grpc.insecure_channel(address) as channel:
        for conversation, weight in (each for path in paths for each in lessons(Path(path))):
            observed, evidence = observe(channel, conversation)
            signals.append(observed)
            labels.append(weight * evidence)
    all_signals, all_labels = np.concatenate(signals), np.concatenate(labels)
    # With a local model, leave out the queries that had no word vectors, and so no "words" signal.
    has_words = np.nan_to_num(all_signals[..., SIGNALS.index("words")]).any(axis=1)
    kept = has_words if has_words.any() else ~has_words
    least = np.array([LEAST_WEIGHTS.get(name, 0) for name in SIGNALS])
    free = fit(all_signals[kept], all_labels[kept], np.zeros(len(SIGNALS)))
    weights = fit(all_signals[kept], all_labels[kept], least * (free < least))
    for name, weight in zip(SIGNALS, weights, strict=True):
        if weight:
            print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
