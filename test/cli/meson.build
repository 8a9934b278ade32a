sources += files(
  'frame_test.cpp',
  'infer_test.cpp',
)
sources += files('op_test.cpp')
