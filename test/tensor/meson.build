sources += files(
)
sources += files('tensor_test.cpp')
