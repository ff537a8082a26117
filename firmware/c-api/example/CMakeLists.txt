cmake_minimum_required(VERSION 3.21)
project(tinyvote_example C)

set(CMAKE_C_STANDARD 99)
add_compile_options(-Wall -Wextra -Wpedantic -Werror -O2 -g)
add_subdirectory(.. tinyvote)

add_executable(example main.c ram_flash.c)
target_link_libraries(example PRIVATE tinyvote)

if(CMAKE_CROSSCOMPILING)
  target_sources(example PRIVATE mps2.c)
  if(NOT DEFINED EXAMPLE_ORIGIN)
    set(EXAMPLE_ORIGIN 0)
  endif()
  # Semihosting gives the program the PC's files and standard error.
  target_link_options(example PRIVATE --specs=rdimon.specs
    "LINKER:--defsym=origin=${EXAMPLE_ORIGIN}" "-T${PROJECT_SOURCE_DIR}/mps2.ld")
else()
  target_sources(example PRIVATE pc.c)
endif()
