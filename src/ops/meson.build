sources += files(
  'batching.cpp',
  'folds.cpp',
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
subdir('target')
subdir('parts')

sources += files(
  'argument_checks.cpp',
  'arithmetic.cpp',
  'autocast.cpp',
  'autograd_flags.cpp',
  'contents.cpp',
  'context.cpp',
  'decomposition.cpp',
  'definition.cpp',
  'folding.cpp',
  'forms.cpp',
  'layout_reliance.cpp',
  'op_context.cpp',
  'operator.cpp',
  'operator_parts.cpp',
  'overlap_checks.cpp',
  'registry.cpp',
  'schema.cpp',
  'typed_call.cpp',
  'unbox.cpp',
  'value.cpp',
)
