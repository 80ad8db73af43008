"""What is true of a person now, each statement tied to the words that said it."""
