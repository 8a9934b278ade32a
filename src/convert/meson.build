sources += files(
  'converter.cpp',
  'describer.cpp',
  'description.cpp',
  'read_json.cpp',
  'read_metadata.cpp',
  'storages.cpp',
  'symbolic_layout.cpp',
  'validate.cpp',
  'weak_ids.cpp',
  'write_json.cpp',
)
