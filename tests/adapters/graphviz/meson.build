cgraph_dep = dependency('libcgraph', required: get_option('graphviz'), include_type: 'system')
if not cgraph_dep.found()
  subdir_done()
endif

test('graphviz', executable('graphviz_tests', 'graphviz.cpp', dependencies: [support_dep, cgraph_dep]))
