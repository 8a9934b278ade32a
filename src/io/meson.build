sources += files(
  'atomic_file.cpp',
  'decode_text.cpp',
  'input.cpp',
  'json.cpp',
  'json_parser.cpp',
  'json_store.cpp',
  'json_writer.cpp',
  'late_library.cpp',
  'record_reader.cpp',
  'stream.cpp',
  'zip.cpp',
)
