sources += files(
  'deep_guards_test.cpp',
  'emit_test.cpp',
  'guard_program_test.cpp',
  'running_sum_test.cpp',
  'stored_test.cpp',
  'variant_cache_test.cpp',
)
