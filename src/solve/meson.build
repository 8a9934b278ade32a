sources += files(
  'minimise/consequences.cpp',
  'minimise/forms.cpp',
  'minimise/minimise.cpp',
  'minimise/periodic.cpp',
  'minimise/rewrites.cpp',
)
