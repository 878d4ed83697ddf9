project('fmt', 'cpp', version: '9.1.0', license: 'MIT')
dep = declare_dependency(include_directories: 'include')
