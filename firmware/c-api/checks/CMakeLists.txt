# The library's boundary, for valgrind. tests/tests/boards/c_api.rs writes the input files and runs it.
cmake_minimum_required(VERSION 3.21)
project(tinyvote_checks C)

set(TINYVOTE_CONV ON)
set(TINYVOTE_SIGNAL ON)
set(TINYVOTE_SIGNED ON)
add_subdirectory(.. tinyvote)
add_executable(checks main.c events.c inference.c lessons.c signals.c trunks.c updates.c
  ../example/ram_flash.c ../../kits/host/tinyvote_host.c)
target_include_directories(checks PRIVATE ../../kits/host)
target_compile_options(checks PRIVATE -std=c99 -g -Wall -Wextra -Werror)
target_link_libraries(checks PRIVATE tinyvote)
