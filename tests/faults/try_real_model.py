"""The main flow against a real model under llama.cpp: `./run test -s tests/faults/try_real_model.py`.

An ordinary test run does not collect this file. It fetches the starter model, or the one in `MULTIMIND_STARTER_MODEL`.
What a model answers varies, so the test checks what the site sent and kept, and prints the answers.
"""

import json
import os

import httpx2

from tests.site import new_site, wait_for

LEASE = "The lease of the allotment runs until 30 September 2031. The rent is 48 pounds a year."


def test_from_a_first_chat_to_forgetting():
    starter = os.environ.get("MULTIMIND_STARTER_MODEL", "")
    with new_site(MULTIMIND_EMBEDDING_MODEL="", MULTIMIND_STARTER_MODEL=starter) as site:
        address, key = f"http://127.0.0.1:{site.serve().port}/api/v1/", site.person("ann")
        client = httpx2.Client(base_url=address, timeout=1800, trust_env=False)
        client.headers["Authorization"] = f"Bearer {key}"

        def call(method, path, **body):
            return client.request(method, path, json=body or None).raise_for_status().json()

        def ask(agent, content):
            """The reply in a new conversation, and all that was sent for it."""
            wait_for(lambda: call("GET", "me/")["pending_jobs"] == 0, seconds=900)
            conversation = call("POST", "conversations/", agent=agent, title="A trial")["id"]
            reply = call("POST", f"conversations/{conversation}/messages/", content=content)
            print(f"\n> {content}\n{reply['model']}: {reply['content']}")
            assert reply["status"] == "complete" and reply["content"].strip()
            return reply, json.dumps(call("GET", f"messages/{reply['id']}/context/")["parts"])

        doctor, cook = (call("POST", "agents/", name=name, prompt="Be brief.")["id"] for name in ("Doctor", "Cook"))
        ask(doctor, "My tortoise is called Gulliver, and he is ninety years old.")
        assert "Gulliver" in ask(doctor, "What is my tortoise called?")[1]
        assert "Gulliver" not in ask(cook, "What is my tortoise called?")[1]

        fact = call("POST", f"agents/{doctor}/facts/", text="Allergic to prawns")["id"]
        call("PATCH", f"agents/{doctor}/facts/{fact}/", lent_to=[cook])
        assert "Allergic to prawns" in ask(cook, "Is there any food that I must avoid?")[1]

        client.post(f"agents/{cook}/documents/", files={"file": ("lease.txt", LEASE.encode())}).raise_for_status()
        reply, _sent = ask(cook, "When does the lease of the allotment end?")
        assert [citation["name"] for citation in reply["citations"]] == ["lease.txt"]

        matches = call("POST", "forgetting/search/", query="Gulliver")["results"]
        call("POST", "forgetting/", items=[{"kind": match["kind"], "id": match["id"]} for match in matches])
        assert "Gulliver" not in ask(doctor, "What is my tortoise called?")[1]
