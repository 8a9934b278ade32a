sources += files(
  'contractions.cpp',
  'decompositions.cpp',
  'distances.cpp',
  'einsum_equation.cpp',
  'families.cpp',
  'fourier.cpp',
  'matrices.cpp',
  'product_costs.cpp',
  'products.cpp',
  'solvers.cpp',
)
