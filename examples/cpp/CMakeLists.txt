cmake_minimum_required(VERSION 3.22)
project(examples LANGUAGES CXX)

find_package(shoal REQUIRED)
foreach(example fleet xor cart_pole own_loop ctc)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE shoal::shoal)
endforeach()
