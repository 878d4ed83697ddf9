if not is_variable('onnx_dep')
  subdir_done()
endif

test(
  'onnx',
  executable('onnx_tests', 'adapter.cpp', 'sizes.cpp', dependencies: [support_dep, onnx_dep]),
  env: {'ONNX_TEST_DATA': '/usr/share/libonnx-testdata/data'},
  suite: 'onnx',
  timeout: 300,
)

if get_option('onnx_python') != ''
  foreach name : ['costs', 'owners', 'rewrites', 'sizes', 'tool']
    test(
      'onnx/' + name,
      find_program(get_option('onnx_python')),
      args: ['-B', files(name + '_test.py')],
      env: {'FLOWPASS': flowpass_tool.full_path(), 'PYTHONPATH': meson.project_source_root() / 'tests' / 'tool'},
      depends: flowpass_tool,
      suite: 'onnx',
      timeout: 300,
    )
  endforeach
endif
