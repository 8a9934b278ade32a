sources += files(
  'activations.cpp',
  'arithmetic.cpp',
  'families.cpp',
  'foreach.cpp',
  'logic.cpp',
  'pointwise.cpp',
  'selection.cpp',
  'unary.cpp',
)
