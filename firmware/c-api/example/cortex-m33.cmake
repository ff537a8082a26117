# A toolchain file for a Cortex-M33 with a floating-point unit and the DSP extension.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m33 -mthumb -mfloat-abi=hard -mfpu=fpv5-sp-d16")
set(TINYVOTE_TARGET thumbv8m.main-none-eabihf)
set(TINYVOTE_DSP ON)

# Where QEMU's mps2-an505 starts.
set(EXAMPLE_ORIGIN 0x10000000)
