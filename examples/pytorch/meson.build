# What pip installs, with -Dwheel=true: the package, and what the tool inside it is built from.
site_packages = import('python').find_installation(pure: false).get_install_dir()
package_dir = site_packages / 'flowpass_torch'
install_subdir('flowpass_torch', exclude_directories: '__pycache__', install_dir: site_packages)

# Each library is the system's, or else is downloaded. The wraps have names of their own, so that they provide nothing to
# a project that has flowpass as a subproject.
range_v3_dep = dependency('range-v3', version: '>=0.12', include_type: 'system')
wheel_deps = [dependency('iconv')]
foreach name, version : {'CLI11': '>=2.1', 'fmt': '>=9', 'RapidJSON': '>=1.1', 'zlib': '>=1.2.11'}
  dep = dependency(name, version: version, fallback: ['wheel-' + name.to_lower(), 'dep'], include_type: 'system')
  if name == 'fmt'
    # A shared fmt may be in a folder, such as conda's, where the installed planner would not find it.
    dep = declare_dependency(compile_args: '-DFMT_HEADER_ONLY', dependencies: dep.partial_dependency(compile_args: true, includes: true))
  endif
  wheel_deps += dep
endforeach
