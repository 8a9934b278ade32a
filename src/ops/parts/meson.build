sources += files(
  'broadcast.cpp',
  'elementwise_layout.cpp',
  'memory_format.cpp',
  'promotion.cpp',
  'stride_order.cpp',
  'unbacked_cases.cpp',
  'view_layout.cpp',
  'window.cpp',
)
