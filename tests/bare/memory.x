/* Fits both QEMU's micro:bit and its mps2-an386. `offsets`, which alone is run, is small, and has
   its models from 0x20000 up. */
MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
