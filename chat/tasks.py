"""Chat's periodic jobs. Importing them also registers those that follow a turn: archiving, titles and summaries."""

from contextlib import suppress
from uuid import UUID

from django.core.exceptions import ValidationError
from procrastinate.contrib.django import app

from chat.callers import heartbeats
from chat.conversations import archiving, digests  # noqa: F401
from chat.conversations.expiry import conversations_expire
from chat.turn.stale import fail_stale_calls, fail_stale_replies
from multimind.database.jobs import Priority, enqueue
from multimind.llm.priority import RETRY_SECONDS, Busy


@app.periodic(cron="* * * * * */15")
@app.task(name="chat.schedule.end_cut_replies", priority=Priority.LIVE.value, queueing_lock="end_cut_replies")
def end_cut_replies(timestamp: int) -> None:
    fail_stale_replies()
    fail_stale_calls()


@app.periodic(cron="*/10 * * * *")
@app.task(name="chat.schedule.expire_conversations", queueing_lock="expire_conversations")
def expire_conversations(timestamp: int) -> None:
    conversations_expire()


@app.periodic(cron="*/10 * * * *")
@app.task(name="chat.schedule.start_heartbeats", queueing_lock="start_heartbeats")
def start_heartbeats(timestamp: int) -> None:
    for due in heartbeats.take_due():
        enqueue(heartbeat, user_id=due.user_id, agent_id=due.agent_id)


@app.task(name="chat.schedule.heartbeat")
def heartbeat(user_id: str, agent_id: str) -> None:
    """Runs one review. If the quota is spent or the model fails, the next one is in its usual time."""
    for agent_settings in heartbeats.opted_in().filter(user=UUID(user_id), agent=UUID(agent_id)):
        try:
            with suppress(ValidationError):
                heartbeats.review(agent_settings)
        except Busy:
            once = f"heartbeat:{agent_settings.pk}"
            enqueue(heartbeat, once=once, delay=RETRY_SECONDS, user_id=user_id, agent_id=agent_id)
