sources += files(
  'calculus.cpp',
  'families.cpp',
  'histograms.cpp',
  'norms.cpp',
  'order.cpp',
  'reductions.cpp',
  'running_totals.cpp',
  'samples.cpp',
  'segments.cpp',
  'statistics.cpp',
  'totals.cpp',
)
