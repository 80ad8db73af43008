"""Memory's jobs. None is retried: the periodic ones find whatever a failure left."""

from uuid import UUID

from procrastinate.contrib.django import app

from identities.models import Agent
from memory.embedding import EMBED_JOB, backlogs_embed, embedding_resume
from memory.facts import queue
from memory.facts.reading import facts_read
from memory.insights import upkeep
from memory.insights.analysis import insights_analyse
from memory.models import EventIndex, FactReader
from multimind.accounts.models import User
from multimind.llm.priority import RETRY_SECONDS, Busy

OLD_RESUME_JOB = "chat.library.tasks.resume_embedding"  # release 2.0 may have left one on the queue


@app.task(name=EMBED_JOB)
def embed_backlogs(user_id: str, agent_id: str) -> None:
    if (user := User.objects.filter(pk=user_id).first()) and (agent := Agent.objects.filter(pk=agent_id).first()):
        backlogs_embed(user, agent)


@app.periodic(cron="* * * * *")
@app.task(name="memory.tasks.resume_embedding", aliases=[OLD_RESUME_JOB], queueing_lock="resume_embedding")
def resume_embedding(timestamp: int) -> None:
    embedding_resume()


@app.task(name="memory.tasks.embed")
def embed(user_id: str, shelf_id: int, source_ids: list[str] | None = None) -> None:
    """Starts the backlogs, for a job that release 1.0 or 2.0 left on the queue."""
    embedding_resume()


@app.task(name=upkeep.ANALYSE_JOB)
def analyse(user_id: str, shelf_id: int, requested: bool) -> None:
    if index := EventIndex.objects.select_related("user", "agent").filter(user=UUID(user_id), pk=shelf_id).first():
        try:
            insights_analyse(index, requested=requested)
        except Busy:
            upkeep.analysis_start(index, requested=requested, delay=RETRY_SECONDS)


@app.periodic(cron="17 * * * *")
@app.task(name="memory.tasks.tend_insights", queueing_lock="tend_insights")
def tend_insights(timestamp: int) -> None:
    upkeep.fade()
    upkeep.analyse_all_with_news()


@app.task(name=queue.READ_JOB)
def read_facts(user_id: str, reader_id: int) -> None:
    if reader := FactReader.objects.select_related("user", "agent").filter(user=UUID(user_id), pk=reader_id).first():
        try:
            facts_read(reader)
        except Busy:
            queue.reading_start(reader, delay=RETRY_SECONDS)


@app.periodic(cron="* * * * *")
@app.task(name="memory.tasks.start_reading_facts", queueing_lock="start_reading_facts")
def start_reading_facts(timestamp: int) -> None:
    queue.start_all_due()
