# Programs come from an environment, so test/env has their tests.
sources += files('stretches_test.cpp')
