sources += files(
  'families.cpp',
  'fused_cells.cpp',
  'layers.cpp',
  'library_layers.cpp',
  'packed_sequences.cpp',
  'steps.cpp',
)
