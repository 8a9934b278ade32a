sources += files(
  'minimise_test.cpp',
  'budget_test.cpp',
  'clamps_test.cpp',
  'differential_test.cpp',
  'lemmas_test.cpp',
  'monotone_test.cpp',
  'range_test.cpp',
  'rewriting_test.cpp',
  'solver_test.cpp',
  'theorems_test.cpp',
)
