if not get_option('tensorflow').enabled()
  subdir_done()
endif

# conda-forge's TensorFlow comes with no pkg-config or CMake files.
tensorflow_prefix = get_option('tensorflow_prefix')
assert(tensorflow_prefix != '', 'Set tensorflow_prefix to the environment that docs/adapters/tensorflow.md describes')
tensorflow_lib = tensorflow_prefix / 'lib'

# The libraries are built with NDEBUG, which changes the layout of some of their classes.
tensorflow_args = ['-DNDEBUG']
foreach dir : ['include', 'include/tensorflow/third_party', 'lib/python3.12/site-packages/tensorflow/include']
  tensorflow_args += '-isystem' + tensorflow_prefix / dir
endforeach

tensorflow_libraries = run_command(
  'find', tensorflow_lib, '-maxdepth', '1', '-name', 'libabsl_*.so',
  check: true,
).stdout().strip().split('\n')
foreach name : ['tensorflow_cc', 'tensorflow_framework', 'protobuf', 'stdc++']
  tensorflow_libraries += tensorflow_lib / 'lib' + name + '.so'
endforeach

tensorflow_dep = declare_dependency(
  compile_args: tensorflow_args,
  link_args: tensorflow_libraries + ['-Wl,-rpath,' + tensorflow_lib],
)

test(
  'tensorflow',
  executable(
    'tensorflow_tests',
    'adapter.cpp',
    'calls.cpp',
    'feeds.cpp',
    'nested.cpp',
    'partition.cpp',
    'resources.cpp',
    'session.cpp',
    cpp_args: '-DFLOWPASS_TEST_DATA="@0@"'.format(meson.project_source_root() / 'tests/data'),
    dependencies: [support_dep, tensorflow_dep],
  ),
  # oneDNN's own rewrite fuses ops, and so rounds differently, depending on the control edges around them.
  env: {'TF_ENABLE_ONEDNN_OPTS': '0'},
  timeout: 600,
)

optimize_saved_model = executable('optimize_saved_model', 'saved_model.cpp', dependencies: [flowpass_compiled_dep, range_v3_dep, tensorflow_dep])
test(
  'tensorflow/keras',
  find_program(tensorflow_prefix / 'bin/python'),
  args: ['-B', files('keras_test.py')],
  env: {'OPTIMIZE_SAVED_MODEL': optimize_saved_model.full_path(), 'TF_ENABLE_ONEDNN_OPTS': '0', 'KERAS_BACKEND': 'tensorflow'},
  depends: optimize_saved_model,
  timeout: 600,
)
