subdir('tool')
if get_option('quick')
  subdir_done()
endif

examples = []
foreach name : ['build_engine', 'embedded', 'first_graph', 'manual', 'ml_compiler', 'own_lists', 'own_pass', 'planning', 'recompute', 'regions', 'scheduler', 'signal_pipeline', 'storage', 'task_runtime']
  # These two run passes at compile time.
  passes_dep = name in ['embedded', 'signal_pipeline'] ? flowpass_dep : flowpass_compiled_dep
  examples += executable(name, name + '.cpp', dependencies: [passes_dep, range_v3_dep, dependency('threads')])
  test(name, examples[-1], timeout: 600)
endforeach

if boost_dep.found()
  test('boost_slack', executable('boost_slack', 'boost_slack.cpp', dependencies: [flowpass_compiled_dep, boost_dep]))
endif

if get_option('taskflow_prefix') != ''
  taskflow_dep = declare_dependency(compile_args: '-isystem' + get_option('taskflow_prefix') / 'include', dependencies: dependency('threads'))
  test('task_flow', executable('task_flow', 'task_flow.cpp', dependencies: [flowpass_dep, taskflow_dep]))
endif

subdir('mlir')
subdir('mpi')
