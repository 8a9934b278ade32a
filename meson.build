project(
  'symshape',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'warning_level=2',
    'buildtype=release',
    'b_ndebug=if-release',
    # Compiling files in groups more than halves a cold build. So the file-local names of a layer,
    # and of its tests, must differ. -Dunity=off makes small changes quicker to rebuild.
    'unity=on',
    'unity_size=16',
  ],
)

cpp = meson.get_compiler('cpp')

add_project_arguments(
  cpp.get_supported_arguments(
    # Floats keep IEEE meaning, so no multiply and add may fuse.
    '-ffp-contract=off',
    '-fno-semantic-interposition',
    # g++ would stop inlining part of the way through a group of files.
    '--param=inline-unit-growth=200',
    # So that the command can place the functions that it uses most side by side.
    '-ffunction-sections',
    '-Wno-missing-field-initializers',
    # g++ 12 sees overlaps in `std::string` that are not there.
    '-Wno-restrict',
    # In a unity build g++ takes each source for a header.
    '-Wno-subobject-linkage',
  ),
  language: 'cpp',
)

boost_dep = dependency('boost', version: '>=1.81', include_type: 'system')
fmt_dep = dependency('fmt', version: '>=9', include_type: 'system')
libzip_dep = dependency('libzip', version: '>=1.5', include_type: 'system')
# protozero is only headers, and has no pkg-config file.
cpp.has_header('protozero/pbf_reader.hpp', required: true)
simdjson_dep = dependency('simdjson', version: '>=3', include_type: 'system')
threads_dep = dependency('threads')
z3_dep = dependency('z3', version: '>=4.8.12', include_type: 'system', required: get_option('z3'))
zlib_dep = dependency('zlib', include_type: 'system')

cpp.has_header('utf8.h', required: true)

# These are loaded only on need, by the names under which a linker would record them.
late_names = []
late_deps = [cpp.find_library('dl', required: false)]
foreach name, dep : {'libz': zlib_dep, 'libzip': libzip_dep, 'libz3': z3_dep}
  if not dep.found()
    continue
  endif
  stem = dep.get_variable('libdir') / name
  soname = stem + '.dylib'
  if host_machine.system() != 'darwin'
    headers = run_command('objdump', '-p', stem + '.so', check: true).stdout()
    soname = headers.split('SONAME')[1].split()[0]
  endif
  late_deps += declare_dependency(
    dependencies: dep.partial_dependency(compile_args: true, includes: true),
  )
  late_names += '-DSYMSHAPE_@0@="@1@"'.format(name.to_upper(), soname)
endforeach

machine_code = get_option('machine_code').require(
  host_machine.cpu_family() == 'x86_64' and host_machine.system() not in ['windows', 'cygwin'],
  error_message: 'it needs x86-64 and the System V calling convention',
)
xbyak_dep = dependency('xbyak', version: '>=6', include_type: 'system', required: machine_code)
if xbyak_dep.found()
  add_project_arguments('-DSYMSHAPE_MACHINE_CODE', language: 'cpp')
endif

public_include = include_directories('include')
internal_include = include_directories('include', 'src')

subdir('src')
subdir('src/install')
if get_option('tests')
  subdir('test')
endif
if get_option('benchmarks')
  subdir('bench')
endif
if get_option('examples')
  subdir('examples')
endif
