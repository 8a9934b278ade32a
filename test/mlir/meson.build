sources = files(
  'differential_test.cpp',
  'guards_test.cpp',
  'interpreter.cpp',
  'modules.cpp',
  'random_function.cpp',
  'simplify_test.cpp',
  'tiling_test.cpp',
)

# The example states what the guards pass says of it once it is simplified.
example = [
  '--pass-pipeline=builtin.module(symshape-simplify,symshape-guards)',
  '--verify-diagnostics',
  files('../../examples/tiles.mlir'),
]
test('mlir_tool', symshape_opt, args: example)
test(
  'mlir_plugin',
  find_program(llvm['bindir'] / 'mlir-opt'),
  args: ['--load-pass-plugin=' + mlir_plugin.full_path(), example],
  depends: mlir_plugin,
)
