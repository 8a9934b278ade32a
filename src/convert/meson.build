sources += files(
  'converter.cpp',
  'describer.cpp',
  'description.cpp',
  'read_json.cpp',
  'read_metadata.cpp',
  'storage_guard.cpp',
  'storages.cpp',
  'symbolic_layout.cpp',
  'validate.cpp',
  'weak_ids.cpp',
  'write_json.cpp',
)
