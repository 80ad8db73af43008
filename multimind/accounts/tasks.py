from allauth.usersessions.models import UserSession
from django.contrib.sessions.models import Session
from django.utils import timezone
from procrastinate.contrib.django import app

from multimind.accounts.invitations import invitation_delete
from multimind.accounts.models import CacheEntry, Invitation, RequestCount


@app.periodic(cron="17 * * * *")
@app.task(name="multimind.accounts.tasks.sweep", queueing_lock="accounts.sweep")
def sweep(timestamp: int) -> None:
    """Deletes the sessions, rate-limit counts and invitations that have run out."""
    now = timezone.now()
    Session.objects.filter(expire_date__lt=now).delete()
    UserSession.objects.exclude(session_key__in=Session.objects.values("pk")).delete()
    CacheEntry.objects.filter(expires__lt=now).delete()
    RequestCount.objects.filter(minute__lt=now.timestamp() // 60 - 1).delete()
    for invitation in Invitation.objects.filter(expires_at__lt=now):
        invitation_delete(invitation=invitation)
