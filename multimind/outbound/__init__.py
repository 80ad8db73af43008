"""The one way out, for all that leaves for a model, an embedder, a speech service, a tool server, the web or a program.

A caller puts what it sends in an `Envelope`. Then, in this order:

1. `calls.job_target`, or the turn, chooses where it goes, within the person's role and with their own key.
2. `Envelope.disclose` refuses what has been erased or must stay local,
3. checks the role, the budget and the quota,
4. and records who is told.
5. `standins` hides who is asking from a provider that is not local.
6. `calls`, `audio`, `web` or `push` sends it,
7. and counts the usage and its cost in that record.
"""
