sources += files('graph_test.cpp', 'c_api_test.cpp', 'lite_test.cpp')
