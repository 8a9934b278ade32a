sources += files(
  'define.cpp',
  'functions.cpp',
  'names.cpp',
  'parser.cpp',
  'results.cpp',
  'run.cpp',
  'terms.cpp',
  'tokens.cpp',
)
