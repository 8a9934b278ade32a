sources += files(
  'elementwise.cpp',
  'inductor.cpp',
  'structure.cpp',
)
