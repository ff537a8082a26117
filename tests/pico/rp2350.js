// The Pico 2: rp2350js, which runs the chip's own ROM, with what it lacks of the flash chip, the
// interrupt controller and the DSP extension. Only core 0 runs.
import { RP2350 } from "rp2350js";
import { Chip, UNIQUE_ID, intercept } from "./chip.js";
import { executeDsp } from "./dsp.js";
import { Uart } from "./uart.js";

const [SLEEP_EN0, SLEEP_EN1, FRCE_OFF, UART_IRQ] = [0xb4, 0xb8, 4, 33];
const [DIRECT_CSR, DIRECT_TX, DIRECT_RX, QSPI_SD1_CTRL] = [0, 4, 8, 0x2c];
const [SELECTED, RX_EMPTY, TWO_BYTES, NO_REPLY] = [1 << 2, 1 << 16, 1 << 18, 1 << 20];

export class Rp2350 extends Chip {
  static family = 0xe48bff59;
  static flashSize = 4 << 20;

  constructor(board, flash) {
    const mcu = new RP2350({ coreArch: "arm" });
    super(board, flash, mcu, mcu.core[0], mcu.watchdog);
    // It does not work these out from the registers.
    [mcu.clkSys, mcu.clkPeri, mcu.watchdog.timer.frequency] = [150e6, 48e6, 1e6];
    this.system = this.core.ppb();
    this.system.systickTimer.frequency = mcu.clkSys;
    this.gates = intercept(mcu.peripherals[0x40010], [SLEEP_EN0, SLEEP_EN1]);
    intercept(mcu.peripherals[0x40018], [FRCE_OFF]);
    mcu.peripherals[0x40070] = this.uart = new Uart(mcu, board, (high) => mcu.setInterrupt(UART_IRQ, high));
    const otp = mcu.peripherals[0x40130];
    const readOtp = otp.readUint32.bind(otp);
    otp.readUint32 = (at) => (at < 8 ? UNIQUE_ID.readUInt32BE(4 - at) : readOtp(at));
    this.moveRegisters();
    this.keepLinesHigh();
    this.addFlashChip();
  }

  /** rp2350js has SysTick and the interrupts' priorities at the wrong addresses. */
  moveRegisters() {
    const { ppb } = this.mcu;
    const moved = (at) => at + (at >> 4 === 0xe01 ? 0x10 : at >> 8 === 0xe4 ? 0x100 : 0);
    for (const name of ["readUint32ViaCore", "writeUint32ViaCore"]) {
      const access = ppb[name].bind(ppb);
      ppb[name] = (at, ...rest) => access(moved(at), ...rest);
    }
  }

  /** The NVIC looks at each line again as it leaves a handler. */
  keepLinesHigh() {
    const { mcu, core } = this;
    const [high, leave] = [new Set(), core.exceptionReturn.bind(core)];
    mcu.setInterrupt = (irq, level) => {
      level ? high.add(irq) : high.delete(irq);
      core.setInterrupt(irq, level);
    };
    core.exceptionReturn = (to) => {
      leave(to);
      this.uart.raise();
      high.forEach((irq) => core.setInterrupt(irq, true));
    };
  }

  /** It obeys what the ROM sends while it is selected, in its typical times. */
  addFlashChip() {
    const { flash } = this.mcu;
    // The cache is always ready, with nothing left to stream.
    this.mcu.peripherals[0x400c8].readUint32 = () => 0;
    // The ROM gives up a change if this pin's input is overridden, and what is not emulated reads as ones.
    intercept(this.mcu.peripherals[0x40030], [QSPI_SD1_CTRL]);
    const qmi = this.mcu.peripherals[0x400d0];
    const [read, write] = [qmi.readUint32.bind(qmi), qmi.writeUint32.bind(qmi)];
    let [sent, replies, writable] = [[], 0, false];
    // Each reply is zero, which as a status says that the chip is ready.
    qmi.readUint32 = (register) => {
      if (register === DIRECT_RX && replies) replies--;
      return register === DIRECT_CSR && replies ? (read(register) & ~RX_EMPTY) >>> 0 : read(register);
    };
    qmi.writeUint32 = (register, value) => {
      write(register, value);
      if (register === DIRECT_TX) {
        sent.push(value & 0xff, ...(value & TWO_BYTES ? [(value >> 8) & 0xff] : []));
        if (!(value & NO_REPLY)) replies++;
      }
      if (register !== DIRECT_CSR || value & SELECTED) return;
      const [command, high, middle, low, ...bytes] = sent.splice(0);
      const at = (high << 16) | (middle << 8) | low;
      if (command === 0x06) writable = true;
      if (command !== 0x20 && command !== 0x02) return;
      if (!writable) throw new Error("the flash is not enabled for writing");
      if (command === 0x20) flash.fill(0xff, at, at + 4096);
      else bytes.forEach((byte, index) => (flash[at + index] &= byte));
      this.clock.tick(command === 0x20 ? 45e6 : 4e5);
      writable = false;
    };
  }

  isAsleep() {
    const { core } = this;
    if (core.waiting && core.interruptsUpdated && core.checkForInterrupts()) core.waiting = false;
    return core.waiting;
  }

  isDeep() {
    return this.system.scr & 4;
  }

  /** IO and its pads; the ticks, timer 0, UART0, USB and the watchdog. */
  canWake() {
    return !(~this.gates[SLEEP_EN0] & 0x22000 || ~this.gates[SLEEP_EN1] & 0x1cce0000);
  }

  /** Returns its cycles. */
  step() {
    if (this.system.aircr & 4) this.resetBy = "the firmware";
    const { core } = this;
    if (core.interruptsUpdated && core.checkForInterrupts()) return 12;
    const first = this.mcu.readUint16(core.regs.pc);
    const isWideSbcs = first >> 4 === 0xeb7 || (first & 0xfbf0) === 0xf170;
    if (isWideSbcs && !core.regs.itState && this.mcu.readUint16(core.regs.pc + 2) < 0x8000) return this.subtractWithBorrow(first);
    return executeDsp(core, first) || core.executeInstruction();
  }

  /** rp2350js gets the flags wrong when the borrow carries out of what is subtracted. */
  subtractWithBorrow(first) {
    const { regs } = this.core;
    const [from, borrow, to] = [regs.r[first & 15], Number(!regs.C), (this.mcu.readUint16(regs.pc + 2) >> 8) & 15];
    const cycles = this.core.executeInstruction();
    const taken = from - borrow - regs.r[to];
    regs.C = from - (taken >>> 0) - borrow >= 0;
    regs.V = (from | 0) - (taken | 0) - borrow !== (regs.r[to] | 0);
    return cycles;
  }
}
