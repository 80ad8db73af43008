"""Reminders that an agent sets in a conversation, and their arrival there."""
