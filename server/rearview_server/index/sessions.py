"""Which session each row belongs to, and the order of each session's turns."""

import numpy as np

from rearview_server.index.arrays import Column

NO_ROW = -1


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

    def grow(self, row_count: int) -> None:
        for column in (self.of_row, self.previous, self.next):
            column.extend(np.full(row_count, NO_ROW))

    def place(self, row: int, session_hash: int, is_turn: bool) -> None:
        """Puts a row in a session, moving it if it was in another."""
        session = self._numbers.setdefault(session_hash, len(self._last_turn))
        if session == len(self._last_turn):
            self._last_turn.append(NO_ROW)
        if (was_in := self.of_row.values[row]) != NO_ROW:
            if was_in == session and is_turn == self._is_linked(row):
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
