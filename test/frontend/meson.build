sources += files(
  'autograd_test.cpp',
  'calls_test.cpp',
  'cache_test.cpp',
  'classes_test.cpp',
  'compiler.cpp',
  'containers_test.cpp',
  'higher_order_test.cpp',
  'keys_test.cpp',
  'limits_test.cpp',
  'objects.cpp',
  'random_programs_test.cpp',
  'tensors_test.cpp',
)
