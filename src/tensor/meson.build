sources += files(
  'layout_questions.cpp',
  'metadata_difference.cpp',
  'overlap.cpp',
  'possible_aliases.cpp',
  'promises.cpp',
  'tensor_json.cpp',
)
sources += files('layout.cpp', 'tensor.cpp')
