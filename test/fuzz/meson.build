# The targets are plain functions. The tests replay inputs on them, with any compiler.
fuzz_targets = static_library(
  'fuzz_targets',
  files(
    '../crossref/example_calls.cpp',
    '../crossref/layer_examples.cpp',
    '../crossref/linalg_examples.cpp',
    '../crossref/pointwise_examples.cpp',
    '../crossref/random_call.cpp',
    '../crossref/random_tensor.cpp',
    '../crossref/shapes_examples.cpp',
    'c_calls.cpp',
    'env_calls.cpp',
    'expression.cpp',
    'files.cpp',
    'formats.cpp',
    'frontend.cpp',
    'onnx_models.cpp',
    'oracles.cpp',
    'rule_files.cpp',
    'subcommand.cpp',
    'targets.cpp',
    'tensor_calls.cpp',
    'words.cpp',
  ),
  # Coverage of the targets' own code would only slow and mislead the fuzzer.
  cpp_args: get_option('fuzzer') ? ['-fno-sanitize=fuzzer-no-link'] : [],
  include_directories: test_include,
  dependencies: subcommands_dep.partial_dependency(compile_args: true, includes: true),
  override_options: 'optimization=0',
)
fuzz_dep = declare_dependency(
  link_with: fuzz_targets,
  include_directories: test_include,
  dependencies: [subcommands_dep, small_host_dep, zlib_dep],
)
test_deps += {'fuzz': fuzz_dep}
sources += files('replay_test.cpp')

if get_option('fuzzer')
  executable(
    'fuzzer',
    files('fuzzer.cpp', 'json_mutator.cpp'),
    cpp_args: '-fno-sanitize=fuzzer-no-link',
    link_args: '-fsanitize=fuzzer',
    dependencies: [fuzz_dep, libzip_dep],
  )
endif
