sources += files(
  'minimise_test.cpp',
  'differential_test.cpp',
  'lemmas_test.cpp',
  'range_test.cpp',
  'solver_test.cpp',
  'theorems_test.cpp',
)
