sources += files('exports_test.cpp', 'read_test.cpp')
