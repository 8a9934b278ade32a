sources += files(
)
sources += files('op_test.cpp')
