python_jit = []
if python.language_version() not in ['3.11', '3.12']
  python_jit += static_library('python_no_jit', 'absent.cpp', pic: true, kwargs: python_settings)
  subdir_done()
endif

jit_parts = {
  # What a cache hit runs.
  'guards': files(
    'facts_reader.cpp',
    'frame.cpp',
    'host.cpp',
    'kinds.cpp',
    'lookups.cpp',
    'objects.cpp',
    'records.cpp',
    'screen.cpp',
    'steps.cpp',
    'variants.cpp',
  ),
  'interpreter': files(
    'attributes.cpp',
    'calls.cpp',
    'code.cpp',
    'constants.cpp',
    'generators.cpp',
    'imports.cpp',
    'interpreter.cpp',
    'items.cpp',
    'operators.cpp',
    'texts.cpp',
    'tracer.cpp',
  ),
  'natives': files(
    'container_natives.cpp',
    'natives.cpp',
    'object_natives.cpp',
    'operator_calls.cpp',
    'sets.cpp',
    'torch_natives.cpp',
  ),
}
foreach name, part : jit_parts
  python_jit += static_library('python_jit_' + name, part, pic: true, kwargs: python_settings)
endforeach
