import pytest

from multimind.database import loop
from multimind.llm import client, providers, targets
from multimind.llm.models import ChatModel, Provider

HELLO = [{"role": "user", "content": "Hello."}]


@pytest.fixture
def target(model):
    return targets.environment_target()


@pytest.fixture
def ask(target):
    """Streams a reply, and returns its events. When it fails, those that came first are in `ask.events`."""

    def ask(messages=HELLO, *, to=target, **arguments):
        async def collect():
            async for event in client.stream(to, messages, **arguments):
                ask.events.append(event)

        ask.events = []
        loop.spawn(collect()).result(30)
        return ask.events

    return ask


@pytest.fixture
def offer(db, model):
    def offer(name, *, local=False, api_key="", **fields):
        provider = Provider(name=f"{name} server", base_url=model.url, is_local=local)
        providers.provider_save(provider=provider, api_key=api_key)
        return providers.model_save(model=ChatModel(provider=provider, name=name, **fields))

    return offer
