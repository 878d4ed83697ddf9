if get_option('wheel')
  # The PyTorch module writes only JSON, so its planner does without the libraries of the other formats.
  tool_deps = wheel_deps
  tool_cgraph_dep = []
  csv_tables = files('csv/absent.cpp')
  dot_reader = files('dot/absent.cpp')
  onnx_sources = files('onnx/absent.cpp')
else
  tool_deps = []
  foreach name : ['CLI11', 'fmt', 'libutf8proc', 'RapidJSON', 'zlib']
    dep = dependency(name, required: get_option('examples'), include_type: 'system')
    if not dep.found()
      subdir_done()
    endif
    tool_deps += dep
  endforeach

  # libcsv has no pkg-config file.
  tool_deps += meson.get_compiler('cpp').find_library('csv', required: get_option('examples'))
  if not tool_deps[-1].found()
    subdir_done()
  endif
  csv_tables = files('csv/table.cpp', 'system/unicode.cpp')

  tool_cgraph_dep = dependency('libcgraph', required: get_option('examples'), include_type: 'system')
  if not tool_cgraph_dep.found()
    subdir_done()
  endif
  # These alone use libcgraph.
  dot_reader = files('dot/parser.cpp', 'dot/reader.cpp')

  subdir('onnx')
endif

tool_parts = static_library(
  'tool',
  'commands/assign.cpp',
  'commands/brief.cpp',
  'commands/compile.cpp',
  'commands/graph_file.cpp',
  'commands/json_result.cpp',
  'commands/memory.cpp',
  'commands/pictures.cpp',
  'commands/report.cpp',
  'commands/rewrite.cpp',
  'commands/schedule_report.cpp',
  'commands/simulate.cpp',
  'commands/times.cpp',
  'commands/verify.cpp',
  'csv/buffer_columns.cpp',
  'csv/buffers.cpp',
  'csv/cost_cell.cpp',
  'csv/cost_layout.cpp',
  'csv/costs.cpp',
  'csv/ninja_log.cpp',
  'csv/node_names.cpp',
  csv_tables,
  'dot/keys.cpp',
  'dot/recognition.cpp',
  'dot/spelling.cpp',
  'dot/writer.cpp',
  'json/agreement.cpp',
  'json/facts.cpp',
  'json/formats.cpp',
  'json/list_reader.cpp',
  'json/list_writer.cpp',
  'json/listing.cpp',
  'json/nesting.cpp',
  'json/places.cpp',
  'json/reader.cpp',
  'json/spellings.cpp',
  'json/syntax.cpp',
  'json/tree.cpp',
  'json/values.cpp',
  'json/writer.cpp',
  'model/attributes.cpp',
  'model/body_keys.cpp',
  'model/builder.cpp',
  'model/choices.cpp',
  'model/cluster.cpp',
  'model/copy_keys.cpp',
  'model/graph.cpp',
  'model/key_shapes.cpp',
  'model/kept_sizes.cpp',
  'model/keys.cpp',
  'model/memory.cpp',
  'model/passes.cpp',
  'model/place.cpp',
  'model/plan_keys.cpp',
  'model/pool.cpp',
  'model/results.cpp',
  'model/rewrite.cpp',
  'model/runs.cpp',
  'model/sharing_keys.cpp',
  'model/simulate.cpp',
  'model/storage_keys.cpp',
  'model/time_keys.cpp',
  'model/times.cpp',
  'model/verify.cpp',
  'system/files.cpp',
  'system/identity.cpp',
  'system/progress.cpp',
  'system/temporary_file.cpp',
  'system/terminal.cpp',
  'system/text.cpp',
  onnx_sources,
  dependencies: [flowpass_compiled_dep, range_v3_dep, tool_deps],
)
tool_parts_dep = declare_dependency(include_directories: '.', link_with: tool_parts, dependencies: [flowpass_compiled_dep, range_v3_dep, tool_deps])
tool_main = static_library(
  'tool_main',
  'main.cpp',
  'system/huge_pages.cpp',
  cpp_args: '-DFLOWPASS_VERSION="@0@"'.format(meson.project_version()),
  dependencies: tool_parts_dep,
  override_options: ['unity=off'],
)
flowpass_tool = executable(
  'flowpass',
  dot_reader,
  link_whole: tool_main,
  dependencies: [tool_parts_dep, tool_cgraph_dep],
  install: true,
  kwargs: get_option('wheel') ? {'install_dir': package_dir} : {},
)
