sources += files(
  'factories.cpp',
  'families.cpp',
  'filled.cpp',
  'random.cpp',
  'sequences.cpp',
)
