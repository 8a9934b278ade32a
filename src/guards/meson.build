sources += files(
  'check_plan.cpp',
  'code_builder.cpp',
  'compare.cpp',
  'compile.cpp',
  'emit/c.cpp',
  'emit/c_steps.cpp',
  'emit/python.cpp',
  'emit/text.cpp',
  'lower.cpp',
  'machine_code.cpp',
  'stored.cpp',
  'stored_form.cpp',
)
