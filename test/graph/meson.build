sources += files(
  'guest_test.cpp',
  'higher_order_test.cpp',
  'inference_test.cpp',
  'manual_test.cpp',
  'limits_test.cpp',
  'read_test.cpp',
)
