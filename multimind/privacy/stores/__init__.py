# Turns point at people, so their store is registered, and erased, first.
from multimind.privacy.stores import sources, accounts  # noqa: F401, I001
