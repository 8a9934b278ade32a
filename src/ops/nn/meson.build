sources += files(
  'adaptive_pooling.cpp',
  'attention.cpp',
  'batch_norm.cpp',
  'convolution.cpp',
  'dropout.cpp',
  'families.cpp',
  'layer_norm.cpp',
  'pooling.cpp',
  'recurrent.cpp',
  'softmax.cpp',
  'upsampling.cpp',
)
