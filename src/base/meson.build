sources += files(
  'error.cpp',
  'integer.cpp',
  'python_float.cpp',
  'python_text.cpp',
  'source.cpp',
  'source_text.cpp',
  'version.cpp',
)
sources += files('device.cpp', 'dtype.cpp')
