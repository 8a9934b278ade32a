sources += files(
  'index_layout_test.cpp',
)
sources += files('dispatcher_test.cpp', 'layout_parts_test.cpp', 'views_test.cpp')
