catch2_dep = dependency('catch2', required: get_option('tests'), include_type: 'system')
if not catch2_dep.found()
  subdir_done()
endif

test_deps = [flowpass_dep, catch2_dep, dependency('threads')]
support_dep = declare_dependency(
  include_directories: '.',
  dependencies: test_deps,
  link_with: static_library(
    'support',
    'support/graph_types.cpp',
    'support/main.cpp',
    'support/net.cpp',
    dependencies: test_deps,
  ),
)

suites = {
  'core': ['archetypes.cpp', 'constant_evaluation.cpp', 'core/adaptors.cpp', 'io/messages.cpp'],
  'analysis': ['analysis/times.cpp', 'analysis/validate.cpp'],
  'passes': [
    'passes/decluster.cpp',
    'passes/optimize.cpp',
    'passes/partition.cpp',
    'passes/reduction_kernel.cpp',
    'passes/transitive_reduction.cpp',
  ],
}
foreach name, sources : suites
  test(name, executable(name + '_tests', sources, dependencies: support_dep), timeout: 600)
endforeach

if is_variable('flowpass_tool')
  subdir('tool')
endif
if get_option('benchmarks').allowed()
  subdir('benchmarks')
endif
