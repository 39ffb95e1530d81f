project('consumer', 'cpp', 'cuda', default_options: ['cpp_std=c++20', 'cuda_std=c++20', 'buildtype=plain', 'cuda_link_args='])

executable('consumer', 'main.cu', 'doubling.cu', dependencies: dependency('weft'))
