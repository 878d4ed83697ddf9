project('consumer', 'cpp', default_options: ['cpp_std=c++20'])
executable('consumer', 'main.cpp', dependencies: dependency('flowpass'))
executable('compiled_consumer', 'main.cpp', dependencies: dependency('flowpass-compiled'), build_by_default: false)
