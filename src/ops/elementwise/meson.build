sources += files(
  'activations.cpp',
  'arithmetic.cpp',
  'binary_functions.cpp',
  'families.cpp',
  'foreach.cpp',
  'logic.cpp',
  'optimizers.cpp',
  'pointwise.cpp',
  'pointwise_folds.cpp',
  'selection.cpp',
  'special.cpp',
  'unary.cpp',
)
