benchmark_dep = declare_dependency(
  include_directories: '..',
  dependencies: [flowpass_dep, dependency('benchmark'), dependency('boost'), dependency('threads')],
)
# The figures are for plain -O2, whatever the build type.
plain_o2 = ['optimization=2', 'b_ndebug=true', 'b_sanitize=none', 'unity=off']
# Whether glibc hands freed memory back depends on what ran before. Kept, it costs neither side page faults.
warm_heap = {'GLIBC_TUNABLES': 'glibc.malloc.trim_threshold=4294967296:glibc.malloc.mmap_max=0'}

peers_dep = []
subdir('tensorflow')

program = executable('reduction_benchmark', 'reduction.cpp', dependencies: [benchmark_dep, peers_dep], override_options: plain_o2)
benchmark('reduction', program, env: warm_heap, timeout: 600, verbose: true)

program = executable('walks_benchmark', 'heap_meter.cpp', 'walks.cpp', dependencies: benchmark_dep, override_options: plain_o2)
benchmark('walks', program, env: warm_heap, timeout: 600, verbose: true)

abseil_dep = [dependency('absl_graphcycles_internal', include_type: 'system')]
program = executable('changes_benchmark', 'changes.cpp', 'heap_meter.cpp', dependencies: [benchmark_dep, abseil_dep], override_options: plain_o2)
benchmark('changes', program, env: warm_heap, timeout: 600, verbose: true)

programs = {
  'reduction_scale': ['heap_meter.cpp', 'reduction_scale.cpp'],
  'planning_scale': ['heap_meter.cpp', 'planning_scale.cpp'],
  'small_plans': ['heap_meter.cpp', 'small_plans.cpp'],
  'growth': ['growth.cpp'],
  'device_growth': ['device_growth.cpp'],
  'storage_growth': ['heap_meter.cpp', 'storage_growth.cpp'],
  'sharing': ['sharing.cpp'],
  'recompute': ['heap_meter.cpp', 'recompute.cpp'],
  'slow_shapes': ['slow_shapes.cpp'],
  'chain_memory': ['heap_meter.cpp', 'chain_memory.cpp'],
}
foreach name, sources : programs
  program = executable(name + '_benchmark', sources, dependencies: benchmark_dep, override_options: plain_o2)
  benchmark(name, program, timeout: 1800, verbose: true)
endforeach

if is_variable('ggml_dep')
  program = executable('ggml_benchmark', 'ggml_arena.cpp', ggml_models, dependencies: [benchmark_dep, ggml_dep], override_options: plain_o2)
  benchmark('ggml', program, timeout: 300, verbose: true)
endif

benchmark(
  'compile_time',
  python,
  args: [files('compile_time/compare.py'), meson.get_compiler('cpp').cmd_array()],
  timeout: 1800,
  verbose: true,
)

if is_variable('flowpass_tool')
  benchmark('files', python, args: ['-B', files('files.py'), flowpass_tool], timeout: 600, verbose: true)
  benchmark('commands', python, args: ['-B', files('commands/timings.py'), flowpass_tool], timeout: 1200, verbose: true)
  benchmark('plans', python, args: ['-B', files('plans/quality.py'), flowpass_tool], timeout: 600, verbose: true)
  benchmark('capacity', python, args: ['-B', files('plans/capacity.py'), flowpass_tool], timeout: 600, verbose: true)
  benchmark('fit', python, args: ['-B', files('plans/fit.py'), flowpass_tool], timeout: 600, verbose: true)
endif

# Only so that the linters see them.
executable('every_pass', 'compile_time/every_pass.cpp', cpp_args: '-DSETS=2', dependencies: flowpass_dep, build_by_default: false)
foreach name : ['only_reduce', 'only_time', 'only_reduce_boost']
  executable(name, 'compile_time' / name + '.cpp', dependencies: [flowpass_dep, dependency('boost')], build_by_default: false)
endforeach
executable('first_graph_boost', 'compile_time/first_graph_boost.cpp', dependencies: dependency('boost'), build_by_default: false)
