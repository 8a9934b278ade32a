sources += files(
  'aliasing.cpp',
  'crossref.cpp',
  'static_copies.cpp',
)
