"""Lore: entries about an agent's world, each sent when the conversation mentions one of its keys."""
