sources += files(
  'broadcast.cpp',
  'elementwise_layout.cpp',
  'empty_layouts.cpp',
  'memory_format.cpp',
  'open_views.cpp',
  'promotion.cpp',
  'stride_order.cpp',
  'unbacked_cases.cpp',
  'view_layout.cpp',
  'window.cpp',
)
