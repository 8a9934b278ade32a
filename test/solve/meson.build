sources += files(
  'minimise_test.cpp',
)
