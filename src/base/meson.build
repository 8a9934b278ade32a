sources += files(
  'error.cpp',
  'python_text.cpp',
  'source.cpp',
  'source_text.cpp',
)
