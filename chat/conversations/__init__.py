"""Conversations, their branches and members, and the jobs that follow them up."""
