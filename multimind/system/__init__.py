"""The machine: its environment, folders, programs and the private Postgres. It needs no Django."""
