# A toolchain file for a Cortex-M4. Give -DFLOAT_ABI=soft for one without a floating-point unit.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FLOAT_ABI)

# The library and the C code must agree on how floats are passed.
if(FLOAT_ABI STREQUAL "soft")
  set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=soft")
  set(TINYVOTE_TARGET thumbv7em-none-eabi)
else()
  set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16")
  set(TINYVOTE_TARGET thumbv7em-none-eabihf)
endif()
