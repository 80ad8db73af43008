"""What conversations add to forgetting a subject: where matches sit, what is beside them, and the check afterwards."""
