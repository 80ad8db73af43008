import json

import pytest

from chat.outside.models import Connection, ToolServer
from multimind.system.environment import tool_commands
from multimind.system.output import OperatorError
from tests.chat.outside.conftest import name_of

SERVERS = "/api/v1/admin/tool-servers/"


def test_an_administrator_tests_a_server_and_hides_a_tool(town, admin_api, connect, chat):
    connect(town.row)
    tools = admin_api.post(f"{SERVERS}{town.row.pk}/test/").data["tools"]
    assert tools[0] == {"name": "forecast", "description": "Tomorrow's weather in a town."}
    admin_api.patch(f"{SERVERS}{town.row.pk}/", {"hidden_tools": ["forecast"]})
    assert not name_of(chat, "forecast") and name_of(chat, "chime")


def test_an_address_that_is_no_mcp_server_is_named_as_such(transactional_db, admin_api, model):
    server = admin_api.post(SERVERS, {"name": "Wrong", "url": f"{model.url}/mcp"}).data
    answer = admin_api.post(f"{SERVERS}{server['id']}/test/")
    assert answer.status_code == 424 and "does not answer as an MCP server" in answer.data["detail"]


def test_tokens_do_not_follow_a_server_to_another_address(town, admin_api, connect):
    connect(town.row, token="sesame-123")
    admin_api.patch(f"{SERVERS}{town.row.pk}/", {"name": "City"})
    assert Connection.objects.exists()
    admin_api.patch(f"{SERVERS}{town.row.pk}/", {"url": f"{town.url}2"})
    assert not Connection.objects.exists()


def test_no_page_can_make_or_change_a_command(admin_api, settings):
    settings.TOOL_COMMANDS = {"Shed": {"command": "shed", "env": {"KEY": "sesame"}}}
    for body in (
        {"name": "A", "command": "shed"},
        {"name": "A", "url": "shed --stdio"},
        {"name": "Shed", "url": "http://a"},
    ):
        assert admin_api.post(SERVERS, body).status_code == 400
    [shed] = admin_api.get(SERVERS).data["results"]
    assert "sesame" not in str(shed)
    assert admin_api.patch(f"{SERVERS}{shed['id']}/", {"name": "Other"}).status_code == 400
    assert admin_api.patch(f"{SERVERS}{shed['id']}/", {"is_local": True}).data["is_local"]


def test_the_console_deletes_a_server_without_saying_who_used_it(town, admin_api, connect, client, bo):
    connect(town.row)
    client.force_login(bo)
    page = f"/admin/outside/toolserver/{town.row.pk}/delete/"
    assert "onnection" not in client.get(page).text
    client.post(page, {"post": "yes"})
    assert not ToolServer.objects.exists()


@pytest.mark.parametrize(
    "entry", [{"url": "http://a"}, {"command": "a", "args": "b"}, {"command": "a", "env": {"K": 1}}, 3]
)
def test_a_malformed_command_is_refused_by_name(tmp_path, monkeypatch, entry):
    monkeypatch.setenv("COMMANDS", str(file := tmp_path / "commands.json"))
    file.write_text(json.dumps({"mcpServers": {"good": {"command": "a"}}}), "utf-8-sig")
    assert tool_commands("COMMANDS") == {"good": {"command": "a"}}
    file.write_text(json.dumps({"mcpServers": {"bad": entry}}))
    with pytest.raises(OperatorError, match="'bad' needs a command"):
        tool_commands("COMMANDS")
