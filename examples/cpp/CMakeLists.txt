cmake_minimum_required(VERSION 3.22)
project(fleet LANGUAGES CXX)

find_package(shoal REQUIRED)
add_executable(fleet fleet.cpp)
target_link_libraries(fleet PRIVATE shoal::shoal)
