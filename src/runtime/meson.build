sources += files(
  'exact.cpp',
  'guard_program.cpp',
  'rare_step.cpp',
  'variant_cache.cpp',
  'variant_index.cpp',
)

# For a process that only checks guards: this layer and `base`, and so no Z3.
symshape_runtime = both_libraries(
  'symshape-runtime',
  sources,
  link_whole: layer_libraries[0],
  include_directories: internal_include,
  implicit_include_directories: false,
  dependencies: [fmt_dep, threads_dep],
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)
