sources += files(
  'families.cpp',
  'norms.cpp',
  'order.cpp',
  'reductions.cpp',
  'statistics.cpp',
  'totals.cpp',
)
