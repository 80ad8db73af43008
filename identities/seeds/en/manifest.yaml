description: Counts the words and characters in a text.
inputs:
  text: The text to count
environment: sandbox
lifecycle: one_shot
