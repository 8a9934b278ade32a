sources += files(
  'advanced.cpp',
  'data_dependent.cpp',
  'embeddings.cpp',
  'families.cpp',
  'gathers.cpp',
  'indexing.cpp',
  'scalars.cpp',
  'scatters.cpp',
)
