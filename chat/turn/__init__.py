"""One turn, whoever starts it. Read `steps.py` first."""
