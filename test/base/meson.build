sources += files(
  'source_test.cpp',
)
