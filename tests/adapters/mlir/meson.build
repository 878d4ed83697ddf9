if not is_variable('mlir_plugin')
  subdir_done()
endif

mlir_meter = shared_module('mlir_meter', 'meter.cpp')
test('mlir', python, args: ['-B', files('mlir_test.py'), mlir_prefix, mlir_plugin, mlir_meter], timeout: 300)
