if not get_option('tensorflow').enabled()
  subdir_done()
endif

tensorflow_peers = static_library(
  'tensorflow_peers',
  'peers.cpp',
  '../../adapters/tensorflow/session.cpp',
  cpp_args: ['-fno-access-control', '-DFLOWPASS_TEST_DATA="@0@"'.format(meson.project_source_root() / 'tests/data')],
  include_directories: include_directories('../..'),
  dependencies: tensorflow_dep,
  override_options: ['optimization=2', 'b_sanitize=none'],
)

foreach name : ['reduction', 'passes']
  program = executable(
    name + '_benchmark',
    name + '.cpp',
    include_directories: include_directories('../..'),
    dependencies: [flowpass_dep, tensorflow_dep, dependency('benchmark'), dependency('boost')],
    link_with: tensorflow_peers,
    override_options: ['optimization=2', 'b_ndebug=true', 'b_sanitize=none'],
  )
  benchmark('tensorflow_' + name, program, timeout: 1800, verbose: true)
endforeach
