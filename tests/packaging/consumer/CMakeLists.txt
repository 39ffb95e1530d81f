cmake_minimum_required(VERSION 3.25.2)
project(consumer CXX CUDA)

find_package(weft 0.1 REQUIRED)
add_executable(consumer main.cu doubling.cu)
set_target_properties(consumer PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(consumer PRIVATE weft::weft)
