reduction_benchmark = executable(
  'reduction_benchmark',
  'reduction.cpp',
  include_directories: include_directories('..'),
  dependencies: [flowpass_dep, dependency('benchmark'), dependency('boost')],
  # The figures are for plain -O2, whatever the build type.
  override_options: ['optimization=2', 'b_ndebug=true', 'b_sanitize=none'],
)

growth_benchmark = executable(
  'growth_benchmark',
  'growth.cpp',
  include_directories: include_directories('..'),
  dependencies: [flowpass_dep, dependency('benchmark')],
  override_options: ['optimization=2', 'b_ndebug=true', 'b_sanitize=none'],
)
benchmark('growth', growth_benchmark, timeout: 1800, verbose: true)

benchmark('reduction', reduction_benchmark, timeout: 600, verbose: true)

reduction_scale_benchmark = executable(
  'reduction_scale_benchmark',
  ['heap_meter.cpp', 'reduction_scale.cpp'],
  include_directories: include_directories('..'),
  dependencies: [flowpass_dep, dependency('benchmark'), dependency('threads')],
  override_options: ['optimization=2', 'b_ndebug=true', 'b_sanitize=none'],
)
benchmark('reduction_scale', reduction_scale_benchmark, timeout: 600, verbose: true)

subdir('tensorflow')
