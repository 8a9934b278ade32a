sources += files(
  'arithmetic_test.cpp',
  'contents_test.cpp',
  'cuda_test.cpp',
  'definitions_test.cpp',
  'devices_test.cpp',
  'folds_test.cpp',
  'hintless_sizes_test.cpp',
  'layout_guards_test.cpp',
  'listed_test.cpp',
  'possible_aliases_test.cpp',
  'promises_test.cpp',
  'repeated_calls_test.cpp',
  'view_chains_test.cpp',
  'index_layout_test.cpp',
  'long_chains_test.cpp',
)
sources += files('dispatcher_test.cpp', 'layout_parts_test.cpp', 'views_test.cpp')
sources += files(
  'copies_test.cpp',
  'elementwise_test.cpp',
  'factories_test.cpp',
  'indexing_test.cpp',
  'reductions_test.cpp',
  'statistics_test.cpp',
  'convolution_test.cpp',
  'layers_test.cpp',
  'linalg_test.cpp',
  'pooling_test.cpp',
  'vision_test.cpp',
)
sources += files('rule_file_test.cpp')
