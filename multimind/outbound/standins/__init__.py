"""Stand-ins: a provider that is not local gets a marked placeholder for each value that says who the person is.

- `shapes`, `english` and `chinese` find such values in a text, and `words` keeps those known for a person.
- `places` finds where the values stand.
- `mask` swaps them for placeholders in one request, and back in its answer.

A made-up name would be inflected or translated, and give wrong answers in silence, so none is used.
"""
