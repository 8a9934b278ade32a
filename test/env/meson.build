sources += files(
  'branch_test.cpp',
  'constraints_test.cpp',
  'hintless_test.cpp',
  'layout_guards_test.cpp',
  'limits_test.cpp',
  'named_parts_test.cpp',
  'loops_property_test.cpp',
  'loops_test.cpp',
  'scopes_test.cpp',
  'shape_env_test.cpp',
  'sources_test.cpp',
  'sym_test.cpp',
  'unbacked_test.cpp',
  'walk_test.cpp',
)
sources += files('prove_test.cpp')
