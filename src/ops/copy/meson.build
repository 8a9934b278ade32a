sources += files(
  'assembling.cpp',
  'clones.cpp',
  'diagonals.cpp',
  'families.cpp',
  'joins.cpp',
  'padding.cpp',
  'patches.cpp',
  'rearranging.cpp',
  'shifts.cpp',
  'shuffles.cpp',
)
