"""What recall reads in place of the events themselves: packed rows, a few of which describe thousands of turns."""

import numpy as np


def unpack(packed: bytes | memoryview | None, record: np.dtype) -> np.ndarray:
    return np.frombuffer(packed or b"", record)
