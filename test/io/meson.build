sources += files(
  'files_test.cpp',
  'json_test.cpp',
  'record_reader_test.cpp',
)
