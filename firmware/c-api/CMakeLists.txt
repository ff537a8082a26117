# The target `tinyvote`: the static library, which cargo builds, and its header.
#
#   set(TINYVOTE_TARGET thumbv7em-none-eabihf)
#   add_subdirectory(path/to/tinyvote/firmware/c-api tinyvote)
#   target_link_libraries(your_firmware PRIVATE tinyvote)
cmake_minimum_required(VERSION 3.21)

set(TINYVOTE_TARGET "" CACHE STRING "Rust's name for your core and float ABI; empty for this PC")
set(TINYVOTE_CARGO_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
option(TINYVOTE_CONV "Run convolutional and imported networks" OFF)
option(TINYVOTE_SIGNAL "Run models that take a signal" OFF)
option(TINYVOTE_SIGNED "Add tv_store_open_signed" OFF)
option(TINYVOTE_DSP "Use the DSP kernel on a Cortex-M33 that has the extension" OFF)
option(TINYVOTE_HELIUM "Use the Helium kernels on a Cortex-M55 or M85" OFF)
find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(flags --release --locked --target-dir "${TINYVOTE_CARGO_DIR}")
if(TINYVOTE_TARGET)
  list(APPEND flags --target "${TINYVOTE_TARGET}")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Set TINYVOTE_TARGET to Rust's name for your core, such as thumbv7em-none-eabihf")
endif()
if(TINYVOTE_CONV)
  list(APPEND flags --features conv)
endif()
if(TINYVOTE_SIGNAL)
  list(APPEND flags --features signal)
endif()
if(TINYVOTE_SIGNED)
  list(APPEND flags --features signed)
endif()
if(TINYVOTE_DSP)
  list(APPEND flags --features dsp)
endif()
if(TINYVOTE_HELIUM)
  list(APPEND flags --features helium)
endif()

set(library "${TINYVOTE_CARGO_DIR}/${TINYVOTE_TARGET}/release/libtinyvote.a")
cmake_path(NORMAL_PATH library)
add_custom_target(tinyvote_cargo
  COMMAND "${CARGO}" build ${flags}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS "${library}"
  VERBATIM)

add_library(tinyvote STATIC IMPORTED GLOBAL)
add_dependencies(tinyvote tinyvote_cargo)
set_target_properties(tinyvote PROPERTIES IMPORTED_LOCATION "${library}")
target_include_directories(tinyvote INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
if(TINYVOTE_TARGET)
  # The library is one object: this leaves out the functions that you do not call.
  target_link_options(tinyvote INTERFACE "LINKER:--gc-sections")
endif()
