sources += files(
  'exports_test.cpp',
  'onnx_contents_test.cpp',
  'onnx_control_test.cpp',
  'onnx_file_test.cpp',
  'onnx_rules_test.cpp',
  'read_test.cpp',
)
