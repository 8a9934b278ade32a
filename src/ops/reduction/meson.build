sources += files(
  'families.cpp',
  'norms.cpp',
  'order.cpp',
  'reductions.cpp',
  'running_totals.cpp',
  'statistics.cpp',
  'totals.cpp',
)
