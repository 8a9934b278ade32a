python = import('python').find_installation(get_option('python_executable'), pure: false)

python_settings = {
  'implicit_include_directories': false,
  'dependencies': [
    layer_deps[layer_names[-1]],
    python.dependency(),
    dependency('pybind11', include_type: 'system'),
  ],
  # With its own name, pybind11 shares no base class with other modules, so ours can be sealed.
  'cpp_args': '-DPYBIND11_COMPILER_TYPE="_symshape"',
  'gnu_symbol_visibility': 'inlineshidden',
}
# Most of the bindings are glue, and pybind11 at a higher level takes minutes to compile.
as_glue = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

subdir('jit')

python_core = python.extension_module(
  '_core',
  files(
    'bridge.cpp',
    'environment.cpp',
    'errors.cpp',
    'expressions.cpp',
    'graph_builder.cpp',
    'graph_objects.cpp',
    'graphs.cpp',
    'inferences.cpp',
    'loops.cpp',
    'module.cpp',
    'numbers.cpp',
    'programs.cpp',
    'proofs.cpp',
    'rules.cpp',
    'scopes.cpp',
    'session.cpp',
    'tensors.cpp',
    'torch_tensor.cpp',
    'transforms.cpp',
    'values.cpp',
  ),
  link_with: python_jit,
  # Another copy of the library, or of what it links, may be in the same process.
  link_args: cpp.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  override_options: as_glue,
  kwargs: python_settings,
  subdir: 'symshape',
  install: true,
  install_tag: 'python-runtime',
)

install_subdir(
  'symshape',
  install_dir: python.get_install_dir(),
  exclude_directories: ['__pycache__', '_jit/__pycache__', '_jit/models/__pycache__', 'torch/__pycache__'],
  install_tag: 'python-runtime',
)

# With this folder on PYTHONPATH, `import symshape` works without installing.
python_staged = custom_target(
  'staged',
  input: python_core,
  output: 'staged.stamp',
  command: [python, files('stage.py'), meson.current_source_dir() / 'symshape', '@INPUT@', '@OUTPUT@'],
  build_always_stale: true,
  build_by_default: true,
)
