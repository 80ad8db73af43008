from multimind.models import Record


class ChatModel(Record):
    """A model that agents can choose."""
