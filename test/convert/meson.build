sources += files(
  'converter_test.cpp',
  'describer_test.cpp',
  'dlpack_test.cpp',
  'storage_guard_test.cpp',
)
