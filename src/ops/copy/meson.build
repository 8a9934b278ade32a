sources += files(
  'clones.cpp',
  'families.cpp',
  'joins.cpp',
  'padding.cpp',
  'patches.cpp',
  'rearranging.cpp',
)
