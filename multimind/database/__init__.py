"""Plumbing around Postgres: locks, jobs, connections and secrets at rest."""
