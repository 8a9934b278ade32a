sources += files(
  'guards_test.cpp',
  'frame_test.cpp',
  'rules_test.cpp',
  'saved_files_test.cpp',
  'streaming_test.cpp',
  'targets_test.cpp',
  'infer_costs_test.cpp',
  'infer_parts_test.cpp',
  'infer_test.cpp',
  'infer_onnx_test.cpp',
  'simplify_test.cpp',
  'convert_test.cpp',
)
sources += files('op_test.cpp')
sources += files('prove_test.cpp')
