foreach name : ['first_graph']
  test(name, executable(name, name + '.cpp', dependencies: flowpass_dep))
endforeach

boost_dep = dependency('boost', required: get_option('boost'), include_type: 'system')
if boost_dep.found()
  test('boost_slack', executable('boost_slack', 'boost_slack.cpp', dependencies: [flowpass_dep, boost_dep]))
endif

subdir('mpi')
subdir('tool')
