sources += files(
  'source_test.cpp',
  'integer_test.cpp',
)
sources += files('dtype_test.cpp')
