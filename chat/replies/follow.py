"""These live in `chat.turn.follow`."""

from chat.turn.follow import Progress, follow, reply_stop, wait_for, watch

__all__ = ["Progress", "follow", "reply_stop", "wait_for", "watch"]
