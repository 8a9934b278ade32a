# A host in miniature, which the fuzzer uses too.
small_host_dep = declare_dependency(
  link_with: static_library(
    'small_host',
    files('compiler.cpp', 'objects.cpp', 'random_programs.cpp'),
    cpp_args: get_option('fuzzer') ? ['-fno-sanitize=fuzzer-no-link'] : [],
    dependencies: test_deps['frontend'].partial_dependency(compile_args: true, includes: true),
    override_options: 'optimization=0',
  ),
  dependencies: test_deps['frontend'],
)
test_deps += {'frontend': small_host_dep}
sources += files(
  'autograd_test.cpp',
  'calls_test.cpp',
  'cache_test.cpp',
  'classes_test.cpp',
  'containers_test.cpp',
  'higher_order_test.cpp',
  'keys_test.cpp',
  'limits_test.cpp',
  'manual_test.cpp',
  'random_programs_test.cpp',
  'tensors_test.cpp',
  'values_test.cpp',
)
