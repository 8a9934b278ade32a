sources += files(
  'property_test.cpp',
)
