/* QEMU loads all of this into the zeroed RAM at `origin`. */
ENTRY(start)
SECTIONS {
  .text origin : { KEEP(*(.start)) *(.text .text.* .rodata .rodata.* .srodata*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  .data : {
    constructors = .;
    KEEP(*(.init_array))
    constructors_end = .;
    *(.data .data.* .sdata*)
  }
  .bss : { *(.bss .bss.* .sbss* COMMON) }
  stack_top = origin + 0x400000;
}
