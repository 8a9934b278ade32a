sources += files(
  'environment.cpp',
  'graphs.cpp',
  'guards.cpp',
  'handles.cpp',
  'programs.cpp',
  'status.cpp',
  'tensors.cpp',
  'transforms.cpp',
  'values.cpp',
)
