from django.urls import include, path

from chat.api import (
    actions,
    conversations,
    facts,
    folders,
    forgetting,
    groups,
    hidden_words,
    messages,
    reminders,
    voice,
)

urlpatterns = [
    *conversations.ConversationRoutes.under("conversations/"),
    *messages.ThreadRoutes.under("conversations/"),
    *folders.SelectionRoutes.under("conversations/"),
    *folders.FolderRoutes.under("folders/"),
    *forgetting.ForgettingRoutes.under("forgetting/"),
    *hidden_words.HiddenWordRoutes.under("hidden-words/"),
    *conversations.ExpiryRoutes.under("expiry/"),
    *reminders.ReminderRoutes.under("reminders/"),
    *messages.MessageRoutes.under("messages/"),
    *messages.AttachmentRoutes.under("attachments/"),
    *actions.ActionRoutes.under(),
    *groups.GroupRoutes.under(),
    *facts.LoanRoutes.under(),
    *voice.DictationRoutes.under(),
    *voice.SpeechRoutes.under(),
    *reminders.PushRoutes.under(),
    path("", include("chat.imports.api")),
    path("", include("chat.canvases.api")),
    path("", include("chat.library.api")),
    path("", include("chat.local.api")),
    path("", include("chat.sharing.api")),
]
