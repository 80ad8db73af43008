def test_a_preview_names_profile_fields_in_the_persons_language(client, api, ann, agent):
    api.put(f"/api/v1/agents/{agent.pk}/profile/", {"fields": {"occupation": "护士"}})
    ann.language = "zh-hans"
    ann.save()
    client.force_login(ann)
    assert "职业: 护士" in client.get(f"/agents/{agent.pk}/delete/").text
