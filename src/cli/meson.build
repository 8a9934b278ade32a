sources += files(
  'main.cpp',
)
