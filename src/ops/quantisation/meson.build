sources += files(
  'fake_quantisation.cpp',
  'families.cpp',
  'grids.cpp',
  'integer_conversions.cpp',
  'learned_grids.cpp',
  'observers.cpp',
  'packed_weights.cpp',
)
