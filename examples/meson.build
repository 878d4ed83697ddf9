foreach name : ['first_graph']
  test(name, executable(name, name + '.cpp', dependencies: flowpass_dep))
endforeach

subdir('mpi')
subdir('tool')
