foreach name : ['bad_input', 'bodies', 'commands', 'dialects', 'dot', 'files', 'format', 'lists', 'manual', 'meaning', 'memory', 'names', 'networkx', 'planning', 'plans', 'recompute', 'sharing', 'signals', 'simulate', 'storage', 'streams', 'timing', 'verify']
  test(
    'tool/' + name,
    python,
    args: ['-B', files(name + '_test.py')],
    env: {'FLOWPASS': flowpass_tool.full_path()},
    depends: flowpass_tool,
    suite: 'tool',
    timeout: 900,
  )
endforeach
