sources += files(
  'batch.cpp',
  'command.cpp',
  'command_line.cpp',
  'main.cpp',
  'output.cpp',
  'symbols.cpp',
)
