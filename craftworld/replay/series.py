"""Rows of bytes that change little from one to the next, stored so that they deflate well."""

import io

import numpy as np


def encode_series(rows: np.ndarray) -> bytes:
    """Return the first row, a bit for each column that ever changes, and those columns' deltas."""
    changing = (rows != rows[0]).any(axis=0)
    deltas = np.diff(rows[:, changing], axis=0)
    return rows[0].tobytes() + np.packbits(changing).tobytes() + deltas.T.tobytes()


class Series:
    """Decodes what `encode_series` made, given its shape. Raises EOFError if it is cut off."""

    def __init__(self, stream: io.BytesIO, count: int, width: int):
        self._first = _take(stream, width)
        self._columns = np.unpackbits(_take(stream, (width + 7) // 8), count=width).nonzero()[0]
        deltas = _take(stream, len(self._columns) * (count - 1))
        steps = np.column_stack(
            [self._first[self._columns], deltas.reshape(len(self._columns), count - 1)]
        )
        self._values = steps.cumsum(axis=1, dtype=np.uint8).T

    def row(self, index: int) -> np.ndarray:
        """Return the row at `index`."""
        row = self._first.copy()
        row[self._columns] = self._values[index]
        return row

    def rows(self) -> np.ndarray:
        """Return all the rows."""
        rows = np.tile(self._first, (len(self._values), 1))
        rows[:, self._columns] = self._values
        return rows

    def highest(self) -> np.ndarray:
        """Return a row of each column's greatest value."""
        row = self._first.copy()
        row[self._columns] = self._values.max(axis=0)
        return row


def _take(stream: io.BytesIO, size: int) -> np.ndarray:
    content = stream.read(size)
    if len(content) < size:
        raise EOFError
    return np.frombuffer(content, np.uint8)
