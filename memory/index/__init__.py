"""What recall reads in place of the events themselves: packed rows, a few of which describe thousands of turns."""

import numpy as np

# Slots per packed row. Larger blocks mean fewer rows to read and erase, and more bytes to rewrite for each turn.
BLOCK = 2048


def unpack(packed: bytes | memoryview | None, record: np.dtype) -> np.ndarray:
    return np.frombuffer(packed or b"", record)
