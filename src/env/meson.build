sources += files(
  'declare.cpp',
  'env.cpp',
  'final_lists.cpp',
  'inspect.cpp',
  'questions.cpp',
  'shape_env.cpp',
  'sym_bool.cpp',
  'sym_float.cpp',
  'sym_int.cpp',
  'symbol_table.cpp',
  'undecided.cpp',
  'witness.cpp',
)
