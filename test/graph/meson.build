sources += files(
  'builder_test.cpp',
  'form_test.cpp',
  'guest_test.cpp',
  'higher_order_test.cpp',
  'inference_test.cpp',
  'manual_test.cpp',
  'mask_counts_test.cpp',
  'limits_test.cpp',
  'special_calls_test.cpp',
  'transformed_test.cpp',
)
