mlir_prefix = get_option('mlir_prefix')
if mlir_prefix == ''
  subdir_done()
endif

# mlir-opt holds all of MLIR, so the plugin links none of it. NDEBUG must be as it was when MLIR was built.
mlir_plugin = shared_module(
  'flowpass_mlir',
  'plugin.cpp',
  name_prefix: '',
  cpp_args: ['-isystem' + mlir_prefix / 'include', '-DNDEBUG'],
  dependencies: flowpass_compiled_dep,
)
