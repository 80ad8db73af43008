from django.urls import include, path

from chat.api import actions, conversations, expiry, groups, messages

urlpatterns = [
    path("", include("chat.imports.api.urls")),
    path("conversations/", conversations.Conversations.as_view(), name="conversations"),
    path("conversations/<uuid:id>/", conversations.OneConversation.as_view(), name="conversation"),
    path(
        "conversations/<uuid:id>/deletion-preview/",
        conversations.DeletionPreview.as_view(),
        name="conversation-deletion-preview",
    ),
    path("conversations/<uuid:id>/notices/", groups.Notices.as_view(), name="group-notices"),
    path("conversations/<uuid:id>/markdown/", conversations.Markdown.as_view(), name="conversation-markdown"),
    path("conversations/<uuid:id>/blocks/<slug:name>/", conversations.OneBlock.as_view(), name="block"),
    path("conversations/<uuid:id>/messages/", messages.Messages.as_view(), name="messages"),
    path("conversations/<uuid:id>/invitations/", groups.Invitations.as_view(), name="group-invitations"),
    path("conversations/<uuid:id>/members/", groups.Members.as_view(), name="members"),
    path("conversations/<uuid:id>/members/<uuid:member_id>/", groups.OneMember.as_view(), name="member"),
    path("invitations/<str:token>/accept/", groups.Accept.as_view(), name="group-accept"),
    path("removals/", groups.Removals.as_view(), name="removals"),
    path("removals/<uuid:id>/", groups.OneRemoval.as_view(), name="removal"),
    path("expiry/conversations/", expiry.Expiring.as_view(), name="expiring"),
    path("expiry/preview/", expiry.ExpiryPreview.as_view(), name="expiry-preview"),
    path("messages/<uuid:id>/", messages.OneMessage.as_view(), name="message"),
    path("messages/<uuid:id>/events/", messages.Events.as_view(), name="message-events"),
    path("messages/<uuid:id>/edit/", messages.Edit.as_view(), name="message-edit"),
    path("messages/<uuid:id>/regenerate/", messages.Regenerate.as_view(), name="message-regenerate"),
    path("messages/<uuid:id>/stop/", messages.Stop.as_view(), name="message-stop"),
    path("messages/<uuid:id>/switch/", messages.Switch.as_view(), name="message-switch"),
    path("messages/<uuid:id>/context/", messages.Context.as_view(), name="message-context"),
    path("attachments/<uuid:id>/", messages.OneAttachment.as_view(), name="attachment"),
    path("actions/", actions.Actions.as_view(), name="actions"),
    path("actions/<uuid:id>/approve/", actions.Approve.as_view(), name="action-approve"),
    path("actions/<uuid:id>/reject/", actions.Reject.as_view(), name="action-reject"),
    path("actions/<uuid:id>/undo/", actions.Undo.as_view(), name="action-undo"),
]
