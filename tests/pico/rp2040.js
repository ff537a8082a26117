// The Pico: rp2040js, with what it lacks of the ROM, the flash chip and the interrupt controller.
import { BasePeripheral, RP2040 } from "rp2040js";
import { Chip, UNIQUE_ID, intercept } from "./chip.js";
import { Uart } from "./uart.js";

const RAM = 0x20000000;
const BOOT2 = 0x20041f00;
const LOOKUP = 0x100;
const [AIRCR, SCR, SLEEP_EN0, SLEEP_EN1] = [0xd0c, 0xd10, 0xa8, 0xac];
const [RANDOMBIT, SSI_DATA, UART_IRQ] = [0x1c, 0x60, 20];

export class Rp2040 extends Chip {
  static family = 0xe48bff56;
  static flashSize = 2 << 20;

  constructor(board, flash) {
    const mcu = new RP2040();
    super(board, flash, mcu, mcu.core, mcu.peripherals[0x40058]);
    mcu.peripherals[0x14000] = Object.assign(new BasePeripheral(mcu, "XIP"), { readUint32: () => 0 });
    const oscillator = mcu.peripherals[0x40060];
    const readOscillator = oscillator.readUint32.bind(oscillator);
    oscillator.readUint32 = (at) => (at === RANDOMBIT ? Number(Math.random() < 0.7) : readOscillator(at));
    this.system = intercept(mcu.ppb, [AIRCR, SCR], (at, value) => {
      if (at === AIRCR && value & 4) this.resetBy = "the firmware";
    });
    this.gates = intercept(mcu.clocks, [SLEEP_EN0, SLEEP_EN1]);
    [10, 20, 30, 876].forEach((count, channel) => (mcu.adc.channelValues[channel < 3 ? channel : 4] = count));
    board.microphone?.connect(mcu);
    this.addUart();
    this.addUniqueId();
    this.startAsTheRomDoes();
  }

  addUart() {
    const { mcu, core } = this;
    mcu.peripherals[0x40034] = this.uart = new Uart(mcu, this.board, (high) => high && mcu.setInterrupt(UART_IRQ, true));
    // The NVIC clears what is pending as it enters a handler, and looks at the line as it leaves.
    const [enter, leave] = [core.exceptionEntry.bind(core), core.exceptionReturn.bind(core)];
    core.exceptionEntry = (number) => {
      if (number === 16 + UART_IRQ) core.pendingInterrupts &= ~(1 << UART_IRQ);
      enter(number);
    };
    core.exceptionReturn = (to) => {
      leave(to);
      this.uart.raise();
    };
  }

  /** The flash chip answers 0x4B with four idle bytes and its ID. */
  addUniqueId() {
    const ssi = this.mcu.peripherals[0x18000];
    let reply = [];
    intercept(ssi, [SSI_DATA], (_, value) => (reply = (value & 0xff) === 0x4b ? [0, 0, 0, 0, ...UNIQUE_ID] : []));
    const read = ssi.readUint32;
    ssi.readUint32 = (at) => (at === SSI_DATA ? (reply.shift() ?? 0) : read(at));
  }

  startAsTheRomDoes() {
    const { mcu, core } = this;
    const ram = (address, length) => mcu.sram.subarray(address - RAM, address - RAM + length);
    const nothing = () => {};
    // With the flash chip's typical times.
    this.rom = Object.entries({
      RE: (at, length) => {
        mcu.flash.fill(0xff, at, at + length);
        this.clock.tick((45e6 * length) / 4096);
      },
      RP: (at, from, length) => {
        ram(from, length).forEach((byte, index) => (mcu.flash[at + index] &= byte));
        this.clock.tick((4e5 * length) / 256);
      },
      C4: (to, from, length) => ram(to, length).forEach((_, at, bytes) => (bytes[at] = mcu.readUint8(from + at))),
      IF: nothing,
      EX: nothing,
      FC: nothing,
    });
    mcu.bootrom[0x18 / 4] = LOOKUP | 1;
    ram(BOOT2, 256).set(mcu.flash.subarray(0, 256));
    [core.PC, core.SP, core.LR] = [BOOT2, BOOT2, 0];
  }

  callRom() {
    const { registers } = this.core;
    if (this.core.PC === LOOKUP) {
      const name = String.fromCharCode(registers[1] & 0xff, registers[1] >> 8);
      const index = this.rom.findIndex(([known]) => known === name);
      if (index < 0) throw new Error(`the ROM's ${name} is not emulated`);
      registers[0] = (LOOKUP + 4 + 4 * index) | 1;
    } else {
      this.rom[(this.core.PC - LOOKUP - 4) / 4][1](...registers);
    }
    this.core.PC = this.core.LR & ~1;
  }

  isAsleep() {
    return this.core.waiting;
  }

  isDeep() {
    return this.system[SCR] & 4;
  }

  /** IO and its pads; the timer, UART0, USB and the watchdog's tick. */
  canWake() {
    return !(~this.gates[SLEEP_EN0] & 0x900 || ~this.gates[SLEEP_EN1] & 0x1ce0);
  }

  /** Returns its cycles. */
  step() {
    if (this.core.PC >= 0x4000) return this.core.executeInstruction();
    this.callRom();
    return 0;
  }
}
