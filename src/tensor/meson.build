sources += files(
)
sources += files('layout.cpp', 'tensor.cpp')
