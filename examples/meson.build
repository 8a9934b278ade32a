add_languages('c', native: false)
symshape_dep = dependency('symshape')
foreach name, source : {
  'c_program': 'c_program/main.c',
  'custom_operator': 'custom_operator.cpp',
  'custom_transform': 'custom_transform.cpp',
  'first_guard': 'first_guard.cpp',
  'tracing_compiler': 'tracing_compiler.cpp',
  'whole_operator': 'whole_operator.cpp',
}
  test(name, executable(name + '_example', source, dependencies: symshape_dep), suite: 'examples')
endforeach

if get_option('command')
  test(
    'transcripts',
    find_program('../scripts/check_transcripts.py'),
    args: symshape_command,
    suite: 'examples',
  )
endif
