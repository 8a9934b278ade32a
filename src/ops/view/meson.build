sources += files(
  'axes.cpp',
  'conversion.cpp',
  'families.cpp',
  'metadata.cpp',
  'reinterpret.cpp',
  'reshape.cpp',
  'slicing.cpp',
  'splitting.cpp',
)
