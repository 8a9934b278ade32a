sources += files(
  'axes.cpp',
  'batch_rules.cpp',
  'conversion.cpp',
  'families.cpp',
  'formula_calls.cpp',
  'inverses.cpp',
  'metadata.cpp',
  'reinterpret.cpp',
  'reshape.cpp',
  'slicing.cpp',
  'splitting.cpp',
  'storage.cpp',
)
