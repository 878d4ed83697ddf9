project(
  'flowpass',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'werror=true'],
)

range_v3_dep = dependency('range-v3', version: '>=0.12', include_type: 'system')

flowpass_dep = declare_dependency(include_directories: 'include', dependencies: range_v3_dep)
meson.override_dependency('flowpass', flowpass_dep)

if meson.is_subproject()
  subdir_done()
endif

install_subdir('include/flowpass', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'flowpass',
  description: 'The passes of a dataflow compiler, for any graph type',
  install_dir: get_option('datadir') / 'pkgconfig',
)

if get_option('examples').allowed()
  subdir('examples')
endif
if get_option('tests').allowed()
  subdir('tests')
endif
