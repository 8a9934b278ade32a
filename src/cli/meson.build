sources += files(
  'batch.cpp',
  'command.cpp',
  'command_line.cpp',
  'main.cpp',
  'output.cpp',
  'symbols.cpp',
  'inline_question.cpp',
  'simplify.cpp',
)
