"""Thin wrappers for what release 1.0 had and today's code does without. Nothing in the project uses them."""
