fs = import('fs')

page_script = ''
foreach file : ['arithmetic', 'model', 'format', 'dom', 'panels', 'plots', 'nodes', 'main']
  page_script += fs.read('page' / file + '.js')
endforeach
plotting_script = ''
if fs.is_file(get_option('chart_js'))
  plotting_script = fs.read('page/chart_js_notice.js') + fs.read(get_option('chart_js'))
else
  warning('The report page will have no plots; -Dchart_js names the chart.min.js of Chart.js')
endif

sources += files(
  'costs.cpp',
  'covering.cpp',
  'fit.cpp',
  'greatest.cpp',
  'lifetimes.cpp',
  'memory_plan.cpp',
  'module_paths.cpp',
  'page/page_data.cpp',
  'page/report_page.cpp',
  'samples.cpp',
  'stacking.cpp',
  'storage_sizes.cpp',
  'upper_bounds.cpp',
  'work.cpp',
)
sources += configure_file(
  input: 'page/assets.cpp.in',
  output: 'page_assets.cpp',
  configuration: {
    'MARKUP': fs.read('page/page.html'),
    'STYLE': fs.read('page/page.css'),
    'SCRIPT': page_script,
    'PLOTTING': plotting_script,
  },
)
