# Each layer uses only those before it. scripts/check_layers.py reads this list.
layer_names = [
  'base',
  'io',
  'runtime',
  'expr',
  'solve',
  'env',
  'guards',
  'tensor',
  'ops',
  'transform',
  'convert',
  'crossref',
  'graph',
  'import',
  'analysis',
  'frontend',
  'capi',
]

external_deps = [
  boost_dep,
  fmt_dep,
  late_deps,
  simdjson_dep,
  threads_dep,
  xbyak_dep,
]

# A subproject takes `unity` from its parent, and without it builds several times more slowly.
unity = meson.is_subproject() ? ['unity=on'] : []
unity_size = meson.is_subproject() ? 16 : get_option('unity_size')

# A layer's tests link that layer and those before it, so a call the wrong way cannot link.
layer_libraries = []
runtime_libraries = []
layer_deps = {}
foreach name : layer_names
  sources = []
  subdir(name)
  if sources.length() > 0
    # Meson 1.0 miscounts a library's objects when its files fill their last group exactly.
    group = unity_size + (sources.length() % unity_size == 0).to_int()
    layer_libraries += static_library(
      'symshape_' + name,
      sources,
      include_directories: internal_include,
      implicit_include_directories: false,
      dependencies: external_deps,
      cpp_args: ['-DSYMSHAPE_VERSION="@0@"'.format(meson.project_version())] + (name in ['io', 'solve'] ? late_names : []),
      gnu_symbol_visibility: 'inlineshidden',
      pic: true,
      override_options: unity + ['unity_size=@0@'.format(group)],
    )
    if name in ['base', 'runtime']
      runtime_libraries += layer_libraries[-1]
    endif
  endif
  layer_deps += {
    name: declare_dependency(
      link_with: layer_libraries,
      include_directories: internal_include,
      dependencies: external_deps,
    ),
  }
endforeach

# The standard library's templates would be exported in spite of the hidden visibility.
exports = files('install/exports.map')
export_args = []
if host_machine.system() != 'darwin'
  export_args = ['-Wl,--version-script=' + meson.current_source_dir() / 'install/exports.map']
endif

# `symshape-runtime` checks compiled guards, and links nothing but the standard library.
products = {
  'symshape': [layer_libraries, external_deps],
  'symshape-runtime': [runtime_libraries, [threads_dep]],
}
foreach name, parts : products
  shared = shared_library(
    name,
    link_whole: parts[0],
    dependencies: parts[1],
    link_args: export_args,
    link_depends: exports,
    version: meson.project_version(),
    install: true,
  )
  static = static_library(name, link_whole: parts[0], dependencies: parts[1], install: true)
  meson.override_dependency(
    name,
    declare_dependency(
      link_with: get_option('default_library') == 'static' ? static : shared,
      include_directories: public_include,
    ),
  )
endforeach

if get_option('command')
  sources = []
  subdir('cli')
  # The subcommands stand apart from `main`, so that a fuzz target can call them.
  subcommands_dep = declare_dependency(
    link_with: static_library(
      'symshape_cli',
      sources,
      implicit_include_directories: false,
      dependencies: layer_deps[layer_names[-1]].partial_dependency(
        compile_args: true,
        includes: true,
      ),
    ),
    dependencies: layer_deps[layer_names[-1]],
  )
  # A run is so short that first touches of scattered code would take a third of its inference.
  ordering = []
  if cpp.get_linker_id() in ['ld.bfd', 'ld.lld'] and host_machine.system() == 'linux'
    ordering = ['-Wl,-T,' + meson.current_source_dir() / 'cli/function_order.ld']
  endif
  symshape_command = executable(
    'symshape',
    files('cli/command_line.cpp', 'cli/heap.cpp', 'cli/main.cpp'),
    implicit_include_directories: false,
    dependencies: [subcommands_dep, dependency('CLI11', include_type: 'system')],
    link_args: ordering,
    link_depends: files('cli/function_order.ld'),
    install: true,
  )
endif

if get_option('python')
  subdir('python')
endif
if get_option('mlir')
  subdir('mlir')
endif
