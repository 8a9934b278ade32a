sources += files(
  'layout_questions.cpp',
  'metadata_difference.cpp',
  'overlap.cpp',
)
sources += files('layout.cpp', 'tensor.cpp')
