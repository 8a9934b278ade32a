sources += files(
  'layout_questions_test.cpp',
  'metadata_difference_test.cpp',
  'tensor_json_test.cpp',
)
sources += files('tensor_test.cpp')
