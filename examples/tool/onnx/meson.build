# ONNX has no pkg-config file, and its CMake package does not find protobuf.
onnx_deps = [dependency('protobuf', required: get_option('onnx'), include_type: 'system')]
foreach name : ['onnx', 'onnx_proto']
  onnx_deps += meson.get_compiler('cpp').find_library(name, required: get_option('onnx'))
endforeach

onnx_sources = files('absent.cpp')
foreach dep : onnx_deps
  if not dep.found()
    subdir_done()
  endif
endforeach

onnx_dep = declare_dependency(compile_args: ['-DONNX_NAMESPACE=onnx', '-DONNX_ML=1'], dependencies: onnx_deps)
onnx_sources = files(
  'commands.cpp',
  'inspect.cpp',
  'measured.cpp',
  'memory.cpp',
  'model_file.cpp',
  'optimize.cpp',
  'prices.cpp',
  'profile.cpp',
  'split.cpp',
  'weights.cpp',
)
tool_deps += onnx_dep
