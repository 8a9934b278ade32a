sources += files(
  'activations.cpp',
  'arithmetic.cpp',
  'families.cpp',
  'logic.cpp',
  'pointwise.cpp',
  'selection.cpp',
  'unary.cpp',
)
