from django.urls import include, path

from chat.views import calls, conversations, groups, knowledge, messages, pages, sidebar, stream, window

app_name = "chat"

urlpatterns = [
    path("", pages.home, name="home"),
    path("chat/list/", sidebar.conversation_list, name="list"),
    path("chat/new/<uuid:id>/", pages.new, name="new"),
    path("chat/new/<uuid:id>/send/", messages.send_first, name="send-first"),
    path("chat/new/<uuid:id>/panel/", knowledge.panel_before_start, name="new-panel"),
    path("chat/new/<uuid:id>/group/", groups.create, name="new-group"),
    path("chat/join/<str:token>/", groups.join, name="join"),
    path("chat/<uuid:id>/", pages.conversation, name="conversation"),
    path("chat/<uuid:id>/send/", messages.send, name="send"),
    path("chat/<uuid:id>/thread/", window.thread, name="thread"),
    path("chat/<uuid:id>/pulse/", window.pulse, name="pulse"),
    path("chat/<uuid:id>/panel/", knowledge.panel, name="panel"),
    path("chat/<uuid:id>/working-context/", knowledge.working_context, name="working-context"),
    path("chat/<uuid:id>/menu/", conversations.menu, name="menu"),
    path("chat/<uuid:id>/rename/", conversations.rename, name="rename"),
    path("chat/<uuid:id>/mark/", conversations.mark, name="mark"),
    path("chat/<uuid:id>/download/", conversations.download, name="download"),
    path("chat/<uuid:id>/delete/", conversations.delete, name="delete"),
    path("chat/<uuid:id>/members/", groups.members, name="members"),
    path("chat/<uuid:id>/members/<uuid:member_id>/remove/", groups.remove, name="remove-member"),
    path("chat/<uuid:id>/sharing/", groups.sharing, name="sharing"),
    path("chat/<uuid:id>/answers/", groups.answers, name="answers"),
    path("chat/messages/<uuid:id>/", pages.message, name="message"),
    path("chat/messages/<uuid:id>/stream/", stream.reply, name="stream"),
    path("chat/messages/<uuid:id>/edit/", messages.edit, name="edit"),
    path("chat/messages/<uuid:id>/regenerate/", messages.regenerate, name="regenerate"),
    path("chat/messages/<uuid:id>/stop/", messages.stop, name="stop"),
    path("chat/messages/<uuid:id>/switch/", messages.switch, name="switch"),
    path("chat/messages/<uuid:id>/sent/", messages.sent, name="sent"),
    path("chat/attachments/<uuid:id>/", messages.attachment, name="attachment"),
    path("chat/calls/<uuid:id>/approve/", calls.approve, name="approve"),
    path("chat/calls/<uuid:id>/reject/", calls.reject, name="reject"),
    path("chat/calls/<uuid:id>/undo/", calls.undo, name="undo"),
    path("chat/calls/<uuid:id>/matches/", calls.matches, name="matches"),
    path("", include("chat.imports.urls")),
]
