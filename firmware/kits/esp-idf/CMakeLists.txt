idf_component_register(SRCS src/tinyvote_esp_flash.c src/tinyvote_esp_port.c INCLUDE_DIRS include
                       REQUIRES esp_driver_uart PRIV_REQUIRES esp_driver_usb_serial_jtag esp_partition)

if(NOT CONFIG_IDF_TARGET_ARCH_RISCV)
  set(TINYVOTE_CORE ${CONFIG_IDF_TARGET})
elseif(CONFIG_SOC_CPU_HAS_FPU)
  set(TINYVOTE_CORE rv32f)
else()
  set(TINYVOTE_CORE rv32)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/tinyvote.cmake")
target_link_libraries(${COMPONENT_LIB} PUBLIC tinyvote)
