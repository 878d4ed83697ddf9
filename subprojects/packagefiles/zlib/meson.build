project('zlib', 'c', version: '1.3.1', license: 'Zlib')
sources = []
foreach name : ['adler32', 'crc32', 'deflate', 'gzclose', 'gzlib', 'gzread', 'gzwrite', 'inffast', 'inflate', 'inftrees', 'trees', 'zutil']
  sources += name + '.c'
endforeach
library = static_library('z', sources, c_args: '-DHAVE_UNISTD_H', override_options: ['unity=off'])
dep = declare_dependency(include_directories: '.', link_with: library)
