sources += files(
  'exact.cpp',
  'guard_program.cpp',
  'huge.cpp',
  'rare_step.cpp',
  'variant_cache.cpp',
  'variant_index.cpp',
)
