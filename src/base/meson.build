sources += files(
  'error.cpp',
)
