project('simdjson', 'cpp', version: '4.2.2', default_options: ['cpp_std=c++20'])

simdjson_dep = declare_dependency(
  include_directories: 'singleheader',
  link_with: static_library(
    'simdjson',
    'singleheader/simdjson.cpp',
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)
