sources += files(
  'control_flow_test.cpp',
  'costs_test.cpp',
  'fit_test.cpp',
  'greatest_test.cpp',
  'memory_plan_test.cpp',
  'onnx_costs_test.cpp',
)
