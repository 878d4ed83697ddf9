project('CLI11', 'cpp', version: '2.1.2', license: 'BSD-3-Clause')
dep = declare_dependency(include_directories: 'include')
