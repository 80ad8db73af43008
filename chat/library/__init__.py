"""Documents that are cut into passages, searched and cited: those kept for an agent, and long attachments."""
