/* QEMU loads all of this into the RAM at `origin`, so nothing is copied at start-up. */
ENTRY(_start)
SECTIONS {
  .text origin : {
    LONG(origin + 0x400000)
    KEEP(*(.vectors))
    *(.text .text.* .rodata .rodata.*)
  }
  .init : { KEEP(*(.init)) }
  .fini : { KEEP(*(.fini)) }
  .ARM.exidx : { *(.ARM.exidx*) }
  .data ALIGN(4096) : { *(.data .data.*) }
  .bss : {
    __bss_start__ = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(8);
    __bss_end__ = .;
  }
  end = .;
  __end__ = .;
}
