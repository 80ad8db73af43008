from django.contrib import admin
from django.contrib.admin.models import LogEntry
from procrastinate.contrib.django.models import ProcrastinateJob

from multimind.console.audit import AuditAdmin
from multimind.console.provider_admin import ChatModelAdmin, ProviderAdmin
from multimind.llm.models import ChatModel, Provider

admin.site.register(Provider, ProviderAdmin)
admin.site.register(ChatModel, ChatModelAdmin)
admin.site.register(LogEntry, AuditAdmin)
# Its page shows each job's arguments, and its retry fails when a twin is waiting. The Jobs page replaces it.
admin.site.unregister(ProcrastinateJob)
