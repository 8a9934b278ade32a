executable('bench_convert', 'convert.cpp', dependencies: layer_deps['convert'])
