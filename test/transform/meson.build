sources += files(
  'functionalize_test.cpp',
  'grad_test.cpp',
  'layers_test.cpp',
  'moved_elements_test.cpp',
  'pointwise_test.cpp',
  'products_test.cpp',
  'recorded_test.cpp',
  'recorder_test.cpp',
  'stack_test.cpp',
  'vmap_test.cpp',
  'declared_parts_test.cpp',
)
