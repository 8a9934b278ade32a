sources += files(
  'agreement.cpp',
  'crossref_test.cpp',
  'example_calls.cpp',
  'layer_examples.cpp',
  'linalg_examples.cpp',
  'pointwise_examples.cpp',
  'random_call.cpp',
  'random_tensor.cpp',
  'self_check.cpp',
  'self_check_test.cpp',
  'shapes_examples.cpp',
)
