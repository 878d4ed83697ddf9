project(
  'flowpass',
  'cpp',
  version: '0.3.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'werror=true'],
)

flowpass_dep = declare_dependency(include_directories: 'include')
meson.override_dependency('flowpass', flowpass_dep)

# It is built only for a target that links it, or to be installed.
installs_compiled = get_option('install_compiled') and not meson.is_subproject()
compiled_sources = []
foreach part : ['engine', 'machines', 'memory', 'rewrites']
  compiled_sources += files('include/flowpass/detail/compiled' / part + '.cpp')
endforeach
compiled_overrides = ['unity=off']
if meson.is_subproject()
  compiled_overrides += 'werror=false'
endif
if get_option('optimize_passes')
  compiled_overrides += 'optimization=2'
endif
compiled_library = static_library(
  'flowpass',
  compiled_sources,
  cpp_args: '-DFLOWPASS_COMPILED',
  dependencies: flowpass_dep,
  override_options: compiled_overrides,
  build_by_default: installs_compiled,
  install: installs_compiled,
)
flowpass_compiled_dep = declare_dependency(compile_args: '-DFLOWPASS_COMPILED', link_with: compiled_library, dependencies: flowpass_dep)
meson.override_dependency('flowpass-compiled', flowpass_compiled_dep)

if meson.is_subproject()
  subdir_done()
endif

if get_option('wheel')
  subdir('examples/pytorch')
  subdir('examples/tool')
  subdir_done()
endif

install_subdir('include/flowpass', exclude_files: 'detail/compiled/.clang-tidy', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'flowpass',
  description: 'The passes of a dataflow compiler, for any graph type',
  install_dir: get_option('datadir') / 'pkgconfig',
)
if installs_compiled
  import('pkgconfig').generate(
    compiled_library,
    name: 'flowpass-compiled',
    description: 'flowpass, with its passes compiled once',
    extra_cflags: '-DFLOWPASS_COMPILED',
    install_dir: get_option('datadir') / 'pkgconfig',
  )
endif
subdir('include/cmake')

# Only views.hpp, io/dot.hpp and the adapters include range-v3, so a program that uses none of them does without it.
range_v3_dep = dependency('', required: false)
if get_option('examples').allowed() or get_option('tests').allowed()
  range_v3_dep = dependency(
    'range-v3',
    version: '>=0.12',
    required: get_option('examples').enabled() or get_option('tests').enabled(),
    include_type: 'system',
  )
  boost_dep = dependency('boost', required: get_option('boost'), include_type: 'system')
endif

if range_v3_dep.found() and get_option('examples').allowed()
  subdir('examples')
endif
if range_v3_dep.found() and get_option('tests').allowed()
  subdir('tests')
endif
