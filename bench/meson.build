executable('bench_convert', 'convert.cpp', dependencies: layer_deps['convert'])
executable('guard_latency', 'guard_latency.cpp', dependencies: [layer_deps['guards'], cpp.find_library('dl', required: false)])
executable('bench_transforms', 'transforms.cpp', dependencies: layer_deps['transform'])
executable('long_lived', 'long_lived.cpp', dependencies: layer_deps['ops'])
