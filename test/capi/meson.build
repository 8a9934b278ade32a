sources += files('c_api_test.cpp', 'lite_test.cpp')
