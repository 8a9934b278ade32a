sources += files(
  'activations.cpp',
  'arithmetic.cpp',
  'families.cpp',
  'foreach.cpp',
  'logic.cpp',
  'pointwise.cpp',
  'pointwise_folds.cpp',
  'selection.cpp',
  'unary.cpp',
)
