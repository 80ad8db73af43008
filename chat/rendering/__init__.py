"""Turning a reply's Markdown into safe HTML."""
