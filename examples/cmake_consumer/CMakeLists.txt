cmake_minimum_required(VERSION 3.16)
project(symshape_consumer C CXX)

find_package(symshape 0.1 REQUIRED)

add_executable(tracing_compiler ../tracing_compiler.cpp)
target_link_libraries(tracing_compiler PRIVATE symshape::symshape)

add_executable(c_program ../c_program/main.c)
target_link_libraries(c_program PRIVATE symshape::symshape_static)
