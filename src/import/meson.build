sources += files(
  'load.cpp',
  'torch/decode.cpp',
  'torch/export.cpp',
  'torch/guards_code.cpp',
  'torch/schema.cpp',
  'torch/signature.cpp',
  'torch/srepr.cpp',
  'torch/symbols.cpp',
)
