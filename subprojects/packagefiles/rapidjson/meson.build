project('RapidJSON', 'cpp', version: '1.1.0', license: 'MIT')
dep = declare_dependency(include_directories: 'include')
