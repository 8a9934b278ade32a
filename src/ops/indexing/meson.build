sources += files(
  'families.cpp',
)
