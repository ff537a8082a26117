# The target `tinyvote`: the ready-made library for one core, and its header.
#
#   set(TINYVOTE_CORE m4f)
#   include(path/to/tinyvote/tinyvote.cmake)
#   target_link_libraries(your_firmware PRIVATE tinyvote)
#
#   m0     Cortex-M0, M0+, M3, M23, and M33 without the DSP extension; -mfloat-abi=soft or softfp
#   m4     Cortex-M4, M7, and M33 or M55 with the DSP extension; soft or softfp
#   m4f    The same with -mfloat-abi=hard
#   m55    Cortex-M55 and M85 with Helium; hard
#   rv32   RV32IMC and above; -mabi=ilp32
#   rv32f  RV32IMAFC; -mabi=ilp32f
#   esp32, esp32s3  Those Xtensa chips
set(TINYVOTE_LIBRARY "${CMAKE_CURRENT_LIST_DIR}/lib/${TINYVOTE_CORE}/libtinyvote.a")
if(NOT EXISTS "${TINYVOTE_LIBRARY}")
  file(GLOB cores RELATIVE "${CMAKE_CURRENT_LIST_DIR}/lib" "${CMAKE_CURRENT_LIST_DIR}/lib/*")
  message(FATAL_ERROR "tinyvote has no library for the core '${TINYVOTE_CORE}'; TINYVOTE_CORE may be: ${cores}")
endif()
add_library(tinyvote STATIC IMPORTED GLOBAL)
set_target_properties(tinyvote PROPERTIES
  IMPORTED_LOCATION "${TINYVOTE_LIBRARY}"
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_LIST_DIR}/include"
  # The library is one object: this leaves out the functions that you do not call.
  INTERFACE_LINK_OPTIONS "LINKER:--gc-sections")
