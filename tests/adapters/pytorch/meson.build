if get_option('pytorch_python') == '' or not is_variable('flowpass_tool')
  subdir_done()
endif

foreach name : ['backend', 'exported', 'peak']
  test(
    name,
    find_program(get_option('pytorch_python')),
    args: ['-B', files(name + '_test.py')],
    env: {'FLOWPASS': flowpass_tool.full_path(), 'PYTHONPATH': meson.project_source_root() / 'examples' / 'pytorch'},
    depends: flowpass_tool,
    suite: 'pytorch',
    timeout: 900,
  )
endforeach
