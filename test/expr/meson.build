sources += files(
  'canonical_test.cpp',
  'parse_test.cpp',
  'print_test.cpp',
  'property_test.cpp',
  'pytorch_text_test.cpp',
)
