sources += files(
  'higher_order_test.cpp',
  'inference_test.cpp',
  'manual_test.cpp',
  'read_test.cpp',
)
