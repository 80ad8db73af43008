"""Memory's jobs. They import their services late, because those services put them on the queue."""

from uuid import UUID

from procrastinate.contrib.django import app

from memory.models import EventIndex
from multimind.llm.priority import Busy


def _shelf(user_id: str, shelf_id: int) -> EventIndex | None:
    return EventIndex.objects.select_related("user", "agent").filter(user=UUID(user_id), pk=shelf_id).first()


@app.task(name="memory.tasks.embed")
def embed(user_id: str, shelf_id: int, source_ids: list[str] | None = None) -> None:
    """Embeds new events. It is not retried: `resume_embedding` finds whatever a failure left."""
    from memory.embedding import events_embed

    if shelf := _shelf(user_id, shelf_id):
        events_embed(shelf, [UUID(id) for id in source_ids or ()])


@app.periodic(cron="* * * * *")
@app.task(name="memory.tasks.resume_embedding", queueing_lock="resume_embedding")
def resume_embedding(timestamp: int) -> None:
    from memory.embedding import embedding_resume

    embedding_resume()


@app.task(name="memory.tasks.analyse")
def analyse(user_id: str, shelf_id: int, requested: bool) -> None:
    from memory.insights.analysis import shelf_analyse
    from memory.insights.upkeep import analysis_postpone

    if shelf := _shelf(user_id, shelf_id):
        try:
            shelf_analyse(shelf, requested=requested)
        except Busy:
            analysis_postpone(shelf, requested=requested)


@app.periodic(cron="17 * * * *")
@app.task(name="memory.tasks.tend_insights", queueing_lock="tend_insights")
def tend_insights(timestamp: int) -> None:
    from memory.insights import upkeep

    upkeep.fade()
    upkeep.analyse_all_with_news()
