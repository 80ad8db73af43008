"""What kind of person is this? `analysis` asks a model, `upkeep` schedules and ages, `services` serves the person."""
