sources += files(
  'operand_checks.cpp',
)
subdir('view')
subdir('elementwise')
subdir('factory')
subdir('reduction')
subdir('copy')
subdir('indexing')
subdir('nn')
subdir('linalg')
subdir('parts')

sources += files(
  'argument_checks.cpp',
  'arithmetic.cpp',
  'autocast.cpp',
  'autograd_flags.cpp',
  'contents.cpp',
  'context.cpp',
  'forms.cpp',
  'op_context.cpp',
  'operator.cpp',
  'overlap_checks.cpp',
  'registry.cpp',
  'schema.cpp',
  'unbox.cpp',
  'value.cpp',
)
