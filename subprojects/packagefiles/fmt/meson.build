project('fmt', 'cpp', version: '12.0.0', default_options: ['cpp_std=c++20'])

fmt_dep = declare_dependency(
  include_directories: 'include',
  link_with: static_library(
    'fmt',
    'src/format.cc',
    include_directories: 'include',
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)
