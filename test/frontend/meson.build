sources += files(
  'autograd_test.cpp',
  'calls_test.cpp',
  'compiler.cpp',
  'containers_test.cpp',
  'objects.cpp',
  'tensors_test.cpp',
)
