sources += files('cpu.cpp', 'target.cpp')
