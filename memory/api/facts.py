from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers

from identities.api.routes import OfAgent
from memory.facts import lending, progress, services
from memory.models import MAX_FACT_LENGTH, Fact, FactReader, Subject
from multimind.web.api import caller
from multimind.web.routes import Route, Routes


class FactSerializer(serializers.ModelSerializer):
    message_id = serializers.UUIDField(allow_null=True, help_text="The message that holds the quote.")
    turn = serializers.UUIDField(source="turn_id", allow_null=True, help_text="Its turn, for `forgetting/`.")
    lent_to = serializers.SerializerMethodField()
    lent_to_groups = serializers.SerializerMethodField()
    past = serializers.SerializerMethodField()

    class Meta:
        model = Fact
        fields = [
            *("id", "agent", "text", "quote", "said_at", "message_id", "turn", "subject", "starts_on", "ends_on"),
            *("pinned", "sensitive", "kept_local", "own_words", "lent_to", "lent_to_groups", "replaced_by", "past"),
        ]

    def get_lent_to(self, fact: Fact) -> list[UUID]:
        return [loan.agent_id for loan in fact.open_loans]  # type: ignore[attr-defined]

    def get_lent_to_groups(self, fact: Fact) -> list[UUID]:
        return [loan.conversation_id for loan in fact.open_group_loans]  # type: ignore[attr-defined]

    def get_past(self, fact: Fact) -> bool:
        return fact.is_replaced or fact.is_over(caller(self.context["request"]).today)


class FactFilterSerializer(serializers.Serializer):
    past = serializers.BooleanField(default=False, help_text="Adds what was replaced, and plans that are over.")


class NewFactSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=MAX_FACT_LENGTH)
    subject = serializers.ChoiceField(Subject.choices, required=False)
    date = serializers.DateField(required=False, allow_null=True, help_text="The day after which it is past.")
    pinned = serializers.BooleanField(required=False)
    sensitive = serializers.BooleanField(required=False, help_text="It goes only with a message that bears on it.")


class FactRemovalSerializer(serializers.Serializer):
    receipt = serializers.DictField()


class EstimateSerializer(serializers.Serializer):
    turns = serializers.IntegerField()
    requests = serializers.IntegerField()
    tokens = serializers.IntegerField()
    model = serializers.CharField(allow_blank=True, help_text="Empty when no model is fit to read them.")
    provider = serializers.CharField(allow_blank=True)
    is_local = serializers.BooleanField()


class FactReadingSerializer(serializers.Serializer):
    running = serializers.BooleanField()
    paused = serializers.BooleanField()
    new_turns = serializers.IntegerField()
    history_read = serializers.IntegerField()
    history_total = serializers.IntegerField()
    estimate = EstimateSerializer(allow_null=True, help_text="For the history that has not been agreed to.")
    read_at = serializers.DateTimeField(allow_null=True)
    failed = serializers.BooleanField()
    outcome = serializers.CharField(allow_blank=True, help_text=f"One of {', '.join(FactReader.Outcome.values)}.")
    detail = serializers.CharField(allow_blank=True)


class FactRefreshSerializer(serializers.Serializer):
    history = serializers.BooleanField(default=True, help_text="False leaves out history that has not been agreed to.")


class FactPauseSerializer(serializers.Serializer):
    paused = serializers.BooleanField()


def with_details(fact: Fact) -> Fact:
    return services.with_details(Fact.objects.filter(pk=fact.pk)).get()


class FactRoutes(OfAgent):
    """`chat` serves the routes of one fact, since it can be lent to groups."""

    @Route("GET", "facts/", query=FactFilterSerializer, lists=FactSerializer)
    def all(self) -> QuerySet[Fact]:
        """What this agent knows to be true of the person now, newest first."""
        return services.facts_of(self.user, self.agent, **self.query)

    @Route("POST", "facts/", body=NewFactSerializer, answer=FactSerializer, status=201)
    def add(self) -> Fact:
        """Adds a fact in the person's own words."""
        return with_details(services.fact_add(user=self.user, agent=self.agent, **self.given))

    @Route("GET", "facts/refresh/", answer=FactReadingSerializer)
    def reading(self) -> progress.ReadingStatus:
        """How far the reading has come, and what the unread history would cost."""
        return progress.reading_status(self.user, self.agent)

    @Route("POST", "facts/refresh/", body=FactRefreshSerializer, answer=FactReadingSerializer, status=202)
    def refresh(self) -> progress.ReadingStatus:
        """Reads now the turns that have not been read for facts. This agrees to the estimate."""
        progress.facts_refresh(user=self.user, agent=self.agent, **self.given)
        return progress.reading_status(self.user, self.agent)

    @Route("PATCH", "facts/refresh/", body=FactPauseSerializer, answer=FactReadingSerializer)
    def pause(self) -> progress.ReadingStatus:
        """Pauses the reading of history, or goes on with it."""
        progress.history_pause(user=self.user, agent=self.agent, **self.given)
        return progress.reading_status(self.user, self.agent)

    @Route("GET", "facts/news/", lists=FactSerializer)
    def news(self) -> QuerySet[Fact]:
        """What this agent has lately learnt. Deleting one of these facts undoes that."""
        return services.with_details(services.news_of(self.user, self.agent))

    @Route("DELETE", "facts/news/")
    def dismiss_news(self) -> None:
        """Keeps the facts, and stops telling of them."""
        services.news_dismiss(user=self.user, agent=self.agent)

    @Route("DELETE", "loan-offers/<uuid:fact_id>/")
    def decline(self, fact_id: UUID) -> None:
        """Declines to lend this agent a fact from a reply's `could_borrow`."""
        lending.offer_decline(user=self.user, agent=self.agent, fact_id=fact_id)


class LentFactRoutes(Routes):
    @Route("GET", lists=FactSerializer)
    def all(self) -> QuerySet[Fact]:
        """Every fact that is on loan, whichever agent learnt it."""
        return lending.lent_facts(self.user)
