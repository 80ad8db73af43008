"""What conversations add to forgetting a subject: where matches sit, what lies beside them, and the check afterwards."""
