"""Which session each row belongs to, and the order of each session's turns."""

from collections.abc import Sequence

import numpy as np

from rearview_server.index.arrays import NO_ROW, Arrays, Column, Ints, hashes


class Sessions:
    """Numbers the sessions, and keeps the turns of each as a doubly linked list of rows."""

    def __init__(self) -> None:
        self.of_row = Column(np.int32)
        self.previous = Column(np.int32)
        self.next = Column(np.int32)
        self._numbers = {0: 0}  # Session 0 holds the memories that name none.
        self._last_turn = [NO_ROW]

    def __len__(self) -> int:
        return len(self._last_turn)

    @property
    def nbytes(self) -> int:
        return 3 * self.of_row.nbytes + 150 * len(self)

    def number(self, session_hash: int) -> int | None:
        return self._numbers.get(session_hash)

    def append(self, session_hashes: Sequence[int], are_turns: Sequence[bool]) -> None:
        """Adds new rows, each at the end of its session."""
        numbers, last_turn, previous = [], self._last_turn, []
        first = len(self.of_row)
        for row, (session_hash, is_turn) in enumerate(
            zip(session_hashes, are_turns, strict=True), first
        ):
            numbers.append(session := self._numbered(session_hash))
            previous.append(last_turn[session] if is_turn else NO_ROW)
            if is_turn:
                last_turn[session] = row
        self.of_row.extend(numbers)
        self.previous.extend(previous)
        self.next.pad(len(numbers), NO_ROW)
        before: Ints = self.previous.values[first:]
        followers = (before != NO_ROW).nonzero()[0]
        self.next.values[before[followers]] = followers + first

    def place(self, row: int, session_hash: int, is_turn: bool) -> None:
        """Moves a row, if it was in another session."""
        session = self._numbered(session_hash)
        if self.of_row.values[row] == session and is_turn == self._is_linked(row):
            return
        self.leave(row)
        self.of_row.values[row] = session
        if is_turn:
            before, after = self._last_turn[session], NO_ROW
            while before > row:
                before, after = int(self.previous.values[before]), before
            self._connect(session, before, row)
            self._connect(session, row, after)

    def leave(self, row: int) -> None:
        if self._is_linked(row):
            before, after = int(self.previous.values[row]), int(self.next.values[row])
            self._connect(int(self.of_row.values[row]), before, after)
            self.previous.values[row] = self.next.values[row] = NO_ROW

    def saved(self) -> Arrays:
        return {
            "links": np.stack([it.values for it in (self.of_row, self.previous, self.next)]),
            "hashes": hashes(self._numbers),
            "last_turns": np.array(self._last_turn),
        }

    def restore(self, arrays: Arrays) -> None:
        columns = self.of_row, self.previous, self.next
        for column, values in zip(columns, arrays["links"], strict=True):
            column.adopt(values.copy())
        self._numbers = {it: number for number, it in enumerate(arrays["hashes"].tolist())}
        self._last_turn = arrays["last_turns"].tolist()

    def _numbered(self, session_hash: int) -> int:
        session = self._numbers.setdefault(session_hash, len(self._last_turn))
        if session == len(self._last_turn):
            self._last_turn.append(NO_ROW)
        return session

    def _is_linked(self, row: int) -> bool:
        is_last = self._last_turn[self.of_row.values[row]] == row
        return bool(is_last or self.next.values[row] != NO_ROW)

    def _connect(self, session: int, before: int, after: int) -> None:
        if before != NO_ROW:
            self.next.values[before] = after
        if after != NO_ROW:
            self.previous.values[after] = before
        else:
            self._last_turn[session] = before
