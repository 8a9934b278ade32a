sources += files(
  'fake_quantisation.cpp',
  'families.cpp',
  'grids.cpp',
  'integer_conversions.cpp',
  'packed_weights.cpp',
)
