sources += files(
  'environment.cpp',
  'expressions.cpp',
  'graphs.cpp',
  'guards.cpp',
  'handles.cpp',
  'loops.cpp',
  'programs.cpp',
  'scopes.cpp',
  'status.cpp',
  'tensors.cpp',
  'transforms.cpp',
  'values.cpp',
)
