catch2_dep = dependency('catch2', required: get_option('tests'), include_type: 'system')
if not catch2_dep.found()
  subdir_done()
endif

main_dep = declare_dependency(
  include_directories: '.',
  dependencies: catch2_dep,
  link_with: static_library('test_main', 'support/main.cpp', dependencies: catch2_dep),
)
test_deps = [flowpass_compiled_dep, range_v3_dep, catch2_dep, dependency('threads')]
support_dep = declare_dependency(
  dependencies: [test_deps, main_dep],
  link_with: static_library(
    'support',
    'properties/random_net.cpp',
    'support/graph_types.cpp',
    'support/net.cpp',
    dependencies: test_deps,
  ),
)

# `./run` compiles each suite as one unit, so names must not clash within it.
suites = {
  'rewrites': [
    'analysis/validate.cpp',
    'analysis/verify.cpp',
    'analysis/walks.cpp',
    'core/adaptors.cpp',
    'core/ask.cpp',
    'core/engine.cpp',
    'core/misuse.cpp',
    'core/views.cpp',
    'io/messages.cpp',
    'passes/cluster.cpp',
    'passes/decluster.cpp',
    'passes/optimize.cpp',
    'passes/partition.cpp',
    'passes/partition_loops.cpp',
    'passes/partition_options.cpp',
    'passes/reduction_kernel.cpp',
    'passes/reduction_threads.cpp',
    'passes/schedule_recvs.cpp',
    'passes/transitive_reduction.cpp',
  ],
  'plans': [
    'analysis/delays.cpp',
    'analysis/sharing.cpp',
    'analysis/simulate.cpp',
    'analysis/storage.cpp',
    'analysis/time_priority_order.cpp',
    'analysis/times.cpp',
    'analysis/track.cpp',
    'devices/exhaustive.cpp',
    'devices/facts.cpp',
    'devices/groups.cpp',
    'devices/limits.cpp',
    'devices/place.cpp',
    'devices/searches.cpp',
    'devices/stages.cpp',
    'io/pictures.cpp',
    'memory/cases.cpp',
    'memory/clusters.cpp',
    'memory/fit.cpp',
    'memory/pack.cpp',
    'memory/real_bytes.cpp',
    'memory/recompute.cpp',
    'memory/recomputed_bytes.cpp',
    'memory/streams.cpp',
    'memory/windows.cpp',
  ],
  'bodies': [
    'bodies/description.cpp',
    'bodies/interpreter.cpp',
    'bodies/judges.cpp',
    'bodies/program.cpp',
    'bodies/properties.cpp',
    'bodies/random_program.cpp',
    'bodies/memory.cpp',
    'bodies/timed_program.cpp',
    'bodies/times.cpp',
    'bodies/rewrites.cpp',
    'bodies/units.cpp',
  ],
  'properties': [
    'properties/changes.cpp',
    'properties/facts.cpp',
    'properties/interpreter.cpp',
    'properties/mutations.cpp',
    'properties/rewrites.cpp',
    'properties/schedules.cpp',
    'properties/storage.cpp',
  ],
}
foreach name, sources : suites
  if name != 'bodies' or not get_option('quick')
    test(name, executable(name + '_tests', sources, dependencies: support_dep), timeout: 600)
  endif
endforeach

test('allocations', executable('allocations_test', 'core/allocations.cpp', 'benchmarks/heap_meter.cpp', dependencies: test_deps, include_directories: '.'))

python = find_program('python3')
shown_programs = is_variable('examples') ? ['--programs', meson.project_build_root() / 'examples'] : []
test('manual is current', python, args: [files('../docs/snippets.py'), shown_programs], depends: get_variable('examples', []), timeout: 600)

test('every entry is compiled', python, args: [files('packaging/entries_test.py'), compiled_sources])
test('examples use only public names', python, args: files('packaging/public_names_test.py'))

if not get_option('quick')
  # These use the headers alone.
  types_sources = ['archetypes.cpp', 'constant_evaluation.cpp', 'core/constant_engine.cpp']
  test('types', executable('types_tests', types_sources, dependencies: [flowpass_dep, range_v3_dep, main_dep]), timeout: 600)
  test('floors', executable('floors_test', 'core/floors.cpp', dependencies: flowpass_dep))
  test('macros', executable('macros_test', 'core/macros.cpp', dependencies: [flowpass_dep, range_v3_dep]))
  test('diagnostics', python, args: [files('packaging/diagnostics_test.py'), meson.get_compiler('cpp').cmd_array()], timeout: 120)
  if boost_dep.found()
    test('boost', executable('boost_tests', 'adapters/boost_graph.cpp', 'adapters/boost_containers.cpp', dependencies: [support_dep, boost_dep]))
  endif
  subdir('adapters/ggml')
  subdir('adapters/graphviz')
  subdir('adapters/mlir')
  subdir('adapters/onnx')
  subdir('adapters/pytorch')
  subdir('adapters/tensorflow')
endif

if is_variable('flowpass_tool')
  subdir('tool')
  if get_option('fuzzer')
    executable('fuzz_readers', 'fuzz/readers.cpp', '../examples/tool/onnx/profile.cpp', dot_reader, dependencies: [tool_parts_dep, tool_cgraph_dep], link_args: '-fsanitize=fuzzer')
  endif
endif
if get_option('benchmarks').allowed()
  subdir('benchmarks')
endif
