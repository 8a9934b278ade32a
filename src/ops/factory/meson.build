sources += files(
  'distributions.cpp',
  'factories.cpp',
  'families.cpp',
  'filled.cpp',
  'into_out.cpp',
  'random.cpp',
  'samplers.cpp',
  'sequences.cpp',
)
