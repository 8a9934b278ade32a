sources += files('c_api_test.cpp')
