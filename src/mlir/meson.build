llvm_config = find_program('llvm-config-19', 'llvm-config', version: ['>=19', '<20'])
llvm = {}
foreach part : ['bindir', 'includedir', 'libdir']
  llvm += {part: run_command(llvm_config, '--' + part, check: true).stdout().strip()}
endforeach

mlir_headers_dep = declare_dependency(compile_args: '-isystem' + llvm['includedir'])
cpp.has_header('mlir/Pass/Pass.h', dependencies: mlir_headers_dep, required: true)
mlir_dep = declare_dependency(
  dependencies: [
    mlir_headers_dep,
    cpp.find_library('MLIR', dirs: llvm['libdir']),
    cpp.find_library('LLVM', dirs: llvm['libdir']),
  ],
)
all_dialects_dep = cpp.find_library('MLIRCAPIRegisterEverything', dirs: llvm['libdir'])

mlir_settings = {
  'include_directories': internal_include,
  'implicit_include_directories': false,
  'gnu_symbol_visibility': 'inlineshidden',
}
# These know the engine and not MLIR.
mlir_reasoner = static_library(
  'symshape_mlir_reasoner',
  files('lowering.cpp', 'meaning.cpp', 'reasoner.cpp', 'terms.cpp'),
  pic: true,
  kwargs: mlir_settings,
)
# These know MLIR and not the engine, and like MLIR have no exceptions. They may not call
# `hasTrait`, nor `m_Constant` which does: g++ and clang name traits differently, so in an MLIR from
# the other compiler no trait is found.
mlir_passes = static_library(
  'symshape_mlir_passes',
  files(
    'dead_code.cpp',
    'folder.cpp',
    'function_walk.cpp',
    'guards.cpp',
    'passes.cpp',
    'read_arithmetic.cpp',
    'read_shapes.cpp',
    'read_sizes.cpp',
    'scopes.cpp',
    'simplify.cpp',
    'static_sizes.cpp',
    'values.cpp',
    'write.cpp',
  ),
  dependencies: mlir_headers_dep,
  override_options: 'cpp_eh=none',
  pic: true,
  kwargs: mlir_settings,
)

mlir_library = shared_library(
  'symshape-mlir',
  link_whole: [mlir_passes, mlir_reasoner],
  dependencies: [dependency('symshape'), mlir_dep],
  version: meson.project_version(),
  install: true,
  install_rpath: llvm['libdir'],
)
symshape_mlir_dep = declare_dependency(
  link_with: mlir_library,
  include_directories: public_include,
  dependencies: mlir_dep,
)
meson.override_dependency('symshape-mlir', symshape_mlir_dep)

symshape_opt = executable(
  'symshape-opt',
  'opt.cpp',
  implicit_include_directories: false,
  dependencies: [all_dialects_dep, symshape_mlir_dep],
  install: true,
  install_rpath: llvm['libdir'],
)

# `mlir-opt` has its own copy of MLIR, which the plugin must use.
mlir_plugin = shared_module(
  'symshape-mlir-plugin',
  'plugin.cpp',
  cpp_args: '-DSYMSHAPE_VERSION="@0@"'.format(meson.project_version()),
  link_with: [mlir_passes, mlir_reasoner],
  dependencies: [dependency('symshape'), mlir_headers_dep],
  name_prefix: '',
  install: true,
  kwargs: mlir_settings,
)
