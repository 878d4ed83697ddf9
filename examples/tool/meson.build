tool_deps = []
foreach name : ['CLI11', 'fmt', 'nlohmann_json', 'zlib']
  dep = dependency(name, required: get_option('examples'), include_type: 'system')
  if not dep.found()
    subdir_done()
  endif
  tool_deps += dep
endforeach
