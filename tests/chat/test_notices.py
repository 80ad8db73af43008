def notices(chat):
    return [message["content"] for message in chat.messages() if message["role"] == "system"]


def test_a_change_is_shown_and_folded_into_the_next_message(chat, set_profile):
    set_profile({"name": "张三"})
    chat.say()
    set_profile({"name": "李四"})
    chat.say("Who am I?")
    assert [message["role"] for message in chat.messages()] == ["user", "assistant", "system", "user", "assistant"]
    assert notices(chat) == ["The user changed “Name” from “张三” to “李四”."]
    wire = chat.model.last["messages"]
    assert [message["role"] for message in wire] == ["system", "user", "assistant", "user"]
    assert notices(chat)[0] in wire[-1]["content"]


def test_a_notice_at_the_start_of_a_page_is_not_lost(api, chat, set_profile):
    chat.say()
    set_profile({"name": "Ann"})
    chat.say()
    assert api.get(f"{chat.url}messages/?offset=2").data["results"][0]["role"] == "system"


def test_no_notice_repeats_a_value_once_its_field_has_been_removed(chat, set_profile):
    for fields in ({"illness": "gout"}, {"illness": "mild gout"}):
        set_profile(fields)
        chat.say()
    set_profile({"name": "Ann"})
    set_profile({"name": "Ann", "illness": "a cold"})
    assert "gout" not in chat.hear() + str(notices(chat))


def test_no_notice_repeats_a_shared_value_that_was_hidden(api, chat, set_profile):
    api.put("/api/v1/profile/", {"fields": {"city": "Oslo"}})
    set_profile({}, inherit=["city"])
    assert "Oslo" in chat.hear()
    set_profile({"city": "Narnia"}, inherit=[])
    assert "Oslo" not in chat.hear()


def test_a_shared_field_that_the_agent_cannot_see_brings_no_notice(api, chat):
    chat.say()
    api.put("/api/v1/profile/", {"fields": {"city": "Oslo"}})
    chat.say()
    assert notices(chat) == []


def test_the_agents_own_change_brings_no_notice(chat):
    chat.use("update_profile", fields={"name": "Ann"})
    chat.say()
    assert notices(chat) == []
