add_languages('c', native: false)
symshape_dep = dependency('symshape')
foreach name, source : {
  'c_program': 'c_program/main.c',
  'custom_operator': 'custom_operator.cpp',
  'custom_transform': 'custom_transform.cpp',
  'first_guard': 'first_guard.cpp',
  'graph_host': 'graph_host.cpp',
  'graph_host_c': 'graph_host.c',
  'lowering': 'lowering.cpp',
  'tracing_compiler': 'tracing_compiler.cpp',
  'whole_operator': 'whole_operator.cpp',
}
  test(name, executable(name + '_example', source, dependencies: symshape_dep), suite: 'examples')
endforeach

lowered_kernel = custom_target(
  output: 'kernel.c',
  command: executable('lower_loops_example', 'lower_loops/lower.cpp', dependencies: symshape_dep),
  capture: true,
)
test('lower_loops', executable('lowered_check', 'lower_loops/check.c', lowered_kernel), suite: 'examples')

tutorial_kernel = custom_target(
  output: 'tutorial_kernel.c',
  command: executable('small_compiler', 'small_compiler/compiler.cpp', dependencies: symshape_dep),
  capture: true,
)
test('small_compiler', executable('tutorial_check', 'small_compiler/check.c', tutorial_kernel), suite: 'examples')

test(
  'no_exceptions',
  executable(
    'no_exceptions_example',
    'no_exceptions.cpp',
    dependencies: symshape_dep,
    override_options: ['cpp_std=c++17', 'cpp_eh=none', 'cpp_rtti=false'],
  ),
  suite: 'examples',
)

if get_option('command')
  test(
    'transcripts',
    find_program('../scripts/check_transcripts.py'),
    args: symshape_command,
    suite: 'examples',
  )
endif
