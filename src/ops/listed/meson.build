sources += files('built_in.cpp', 'list.cpp')
