"""What memory adds to a search for things to forget: whatever is about the subject without naming it."""
