sources += files(
  'property_test.cpp',
  'canonical_test.cpp',
  'parse_test.cpp',
  'print_test.cpp',
)
