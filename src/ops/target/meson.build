sources += files(
  'autocast_lists.cpp',
  'cpu.cpp',
  'cuda.cpp',
  'other_device.cpp',
  'target.cpp',
)
