# Programs come from an environment, so test/guards has their tests.
sources += files('stretches_test.cpp')
