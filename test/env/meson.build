sources += files(
  'constraints_test.cpp',
  'emit_test.cpp',
  'guard_program_test.cpp',
  'limits_test.cpp',
  'scopes_test.cpp',
  'shape_env_test.cpp',
  'sources_test.cpp',
  'stored_test.cpp',
  'sym_test.cpp',
  'unbacked_test.cpp',
  'variant_cache_test.cpp',
)
sources += files('prove_test.cpp')
