mpi_dep = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')
mpiexec = find_program('mpiexec', required: get_option('mpi'))
if not (mpi_dep.found() and mpiexec.found())
  subdir_done()
endif

mpi_example = executable('mpi_stencil', 'main.cpp', cpp_args: '-DOMPI_SKIP_MPICXX', dependencies: [flowpass_compiled_dep, mpi_dep])

# The ranks talk through shared memory on this machine alone. Open MPI does not free all that it allocates.
mpi_environment = {
  'ASAN_OPTIONS': 'detect_leaks=0',
  'OMPI_ALLOW_RUN_AS_ROOT': '1',
  'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  'OMPI_MCA_btl': 'self,vader',
  'OMPI_MCA_btl_vader_single_copy_mechanism': 'none',
  'OMPI_MCA_mpi_yield_when_idle': '1',
  'OMPI_MCA_oob_tcp_if_include': 'lo',
  'OMPI_MCA_plm': 'isolated',
  'OMPI_MCA_pml': 'ob1',
}
foreach ranks : ['2', '4']
  test('mpi on ' + ranks + ' ranks', mpiexec, args: ['--oversubscribe', '-n', ranks, mpi_example], env: mpi_environment, timeout: 120)
endforeach
