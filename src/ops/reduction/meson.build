sources += files(
  'families.cpp',
  'order.cpp',
  'reductions.cpp',
  'statistics.cpp',
  'totals.cpp',
)
