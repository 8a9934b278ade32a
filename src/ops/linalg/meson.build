sources += files(
  'families.cpp',
  'products.cpp',
)
