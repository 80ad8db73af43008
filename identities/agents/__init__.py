"""Who an agent is: its details and files, and what each person allows it."""
