# Each layer uses only those before it. scripts/check_layers.py reads this list.
layer_names = [
  'base',
  'io',
  'runtime',
  'expr',
  'solve',
  'env',
  'tensor',
  'ops',
  'transform',
  'convert',
  'crossref',
  'graph',
]

external_deps = [boost_dep, fmt_dep, minizip_dep, simdjson_dep, threads_dep, z3_dep, zlib_dep]

# A layer's tests link that layer and those before it, so a call the wrong way cannot link.
layer_libraries = []
layer_deps = {}
foreach name : layer_names
  sources = []
  subdir(name)
  if sources.length() > 0
    layer_libraries += static_library(
      'symshape_' + name,
      sources,
      include_directories: internal_include,
      implicit_include_directories: false,
      dependencies: external_deps,
      cpp_args: '-DSYMSHAPE_VERSION="@0@"'.format(meson.project_version()),
      gnu_symbol_visibility: 'inlineshidden',
      pic: true,
    )
  endif
  layer_deps += {
    name: declare_dependency(
      link_with: layer_libraries,
      include_directories: internal_include,
      dependencies: external_deps,
    ),
  }
endforeach

symshape_shared = shared_library(
  'symshape',
  link_whole: layer_libraries,
  dependencies: external_deps,
  version: meson.project_version(),
  install: true,
)
symshape_static = static_library(
  'symshape',
  link_whole: layer_libraries,
  dependencies: external_deps,
  install: true,
)
symshape_dep = declare_dependency(link_with: symshape_shared, include_directories: public_include)
meson.override_dependency('symshape', symshape_dep)

if get_option('command')
  sources = []
  subdir('cli')
  symshape_command = executable(
    'symshape',
    sources,
    implicit_include_directories: false,
    dependencies: [layer_deps[layer_names[-1]], dependency('CLI11', include_type: 'system')],
    install: true,
  )
endif
