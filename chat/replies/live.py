"""These live in `chat.turn.live`."""

from chat.turn.live import Live, keep_beating, running

__all__ = ["Live", "keep_beating", "running"]
