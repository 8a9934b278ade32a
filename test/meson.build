# Debian's doctest has no pkg-config file, and its CMake package needs cmake.
if get_option('wrap_mode') != 'forcefallback' and cpp.has_header('doctest/doctest.h')
  doctest_dep = declare_dependency()
else
  doctest_dep = dependency('doctest', include_type: 'system')
endif

test_args = [
  '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  '-DDOCTEST_CONFIG_USE_STD_HEADERS',
]
test_main = static_library(
  'test_main',
  'support/main.cpp',
  cpp_args: test_args,
  dependencies: doctest_dep,
  override_options: 'optimization=0',
)

test_include = include_directories('.')
test_deps = layer_deps + {
  'cli': layer_deps['io'],
  # These read their results from a recorded graph, and their graphs from files.
  'transform': layer_deps['graph'],
  'graph': layer_deps['import'],
}
test_folders = layer_names
test_env = {'SYMSHAPE_SOURCE_DIR': meson.project_source_root()}
if get_option('command')
  test_folders += ['cli', 'fuzz']
  test_env += {'SYMSHAPE_COMMAND': symshape_command.full_path()}
endif
if get_option('mlir')
  test_folders += 'mlir'
  test_deps += {'mlir': [all_dialects_dep, symshape_mlir_dep]}
endif

foreach name : test_folders
  sources = []
  subdir(name)
  if sources.length() > 0
    test(
      name,
      executable(
        name + '_test',
        sources,
        cpp_args: test_args,
        link_with: test_main,
        override_options: 'optimization=0',
        dependencies: [test_deps[name], doctest_dep, libzip_dep, zlib_dep],
      ),
      depends: name == 'cli' ? symshape_command : [],
      env: test_env,
      # The self-check of every rule is the longest, so it starts first.
      priority: (name == 'crossref').to_int(),
      timeout: 1200,
    )
  endif
endforeach

if get_option('command')
  test(
    'typed_calls',
    find_program('../scripts/generate_typed_calls.py'),
    suite: 'generated',
    args: [symshape_command, '--check'],
  )
endif
