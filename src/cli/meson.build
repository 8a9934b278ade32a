sources += files(
  'batch.cpp',
  'command.cpp',
  'command_line.cpp',
  'infer.cpp',
  'infer_json.cpp',
  'infer_questions.cpp',
  'infer_report.cpp',
  'infer_text.cpp',
  'main.cpp',
  'output.cpp',
  'symbols.cpp',
  'inline_question.cpp',
  'simplify.cpp',
  'counters.cpp',
  'prove.cpp',
)
sources += files('call_record.cpp', 'op.cpp', 'op_transforms.cpp', 'ops.cpp')
