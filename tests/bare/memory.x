/* Fits both QEMU's micro:bit and its mps2-an386. Models are loaded from 0x20000 up. */
MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 128K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
