install_subdir(meson.project_source_root() / 'include/symshape', install_dir: get_option('includedir'))

# What a static link needs besides the library. A dependency built from a wrap is inside it.
private_libraries = ['dl']
foreach name, dep : {'fmt': fmt_dep, 'simdjson': simdjson_dep}
  if dep.found() and dep.type_name() != 'internal'
    private_libraries += name
  endif
endforeach
standard_flags = ['-lstdc++', '-lm', '-pthread']
private_flags = []
foreach name : private_libraries
  private_flags += '-l' + name
endforeach

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'symshape',
  description: 'Symbolic tensor shapes and guards',
  libraries: ['-L${libdir}', '-lsymshape'],
  libraries_private: private_flags + standard_flags,
)
pkgconfig.generate(
  name: 'symshape-runtime',
  description: 'Checks the guards that symshape has compiled',
  libraries: ['-L${libdir}', '-lsymshape-runtime'],
  libraries_private: standard_flags,
)

# Paths are relative to the package's own file, so an installed tree may be moved.
up_to_prefix = ''
foreach _ : get_option('libdir').split('/')
  up_to_prefix += '../'
endforeach
foreach name : ['symshapeConfig.cmake', 'symshapeConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'INCLUDE_FROM_LIBDIR': up_to_prefix + get_option('includedir'),
      'PRIVATE_LIBRARIES': ';'.join(private_libraries),
    },
    install_dir: get_option('libdir') / 'cmake/symshape',
  )
endforeach
