sources += files(
  'collectives.cpp',
)
