sources += files(
  'deformable_convolution.cpp',
  'families.cpp',
  'regions.cpp',
)
