description: 统计一段文字的词数和字符数。
inputs:
  text: 要统计的文字
environment: sandbox
lifecycle: one_shot
