// An RP2040 from one reset to the next: rp2040js, with what it lacks of the ROM, resets and sleep.
import { BasePeripheral, GPIOPinState, RP2040 } from "rp2040js";
import { Uart } from "./uart.js";
import { plugIn } from "./usb.js";

const RAM = 0x20000000;
const BOOT2 = 0x20041f00;
const LOOKUP = 0x100;
const [AIRCR, SCR, SLEEP_EN0, SLEEP_EN1] = [0xd0c, 0xd10, 0xa8, 0xac];
const RANDOMBIT = 0x1c;
const PINS = { rx: 1, wake: 15, miso: 16, select: 17, led: 25 };

/** Sends writes to `offsets` of a peripheral to `write`, and reads back what was written. */
function intercept(peripheral, offsets, write = () => {}) {
  const held = {};
  const [oldRead, oldWrite] = [peripheral.readUint32, peripheral.writeUint32];
  peripheral.readUint32 = (at) => (offsets.includes(at) ? (held[at] ?? 0) : oldRead.call(peripheral, at));
  peripheral.writeUint32 = (at, value) =>
    offsets.includes(at) ? write(at, (held[at] = value)) : oldWrite.call(peripheral, at, value);
  return held;
}

export class Chip {
  constructor(board, flash) {
    const mcu = (this.mcu = new RP2040());
    Object.assign(this, { board, core: mcu.core, clock: mcu.clock, deepNanos: 0 });
    const fail = (_, message) => {
      throw new Error(`${message}, at ${mcu.core.PC.toString(16)}`);
    };
    mcu.logger = { debug() {}, info() {}, warn() {}, error: fail };
    mcu.onBreak = () => fail("", "an undefined instruction");
    mcu.flash.set(flash);
    mcu.sram.fill(0xa5);
    mcu.peripherals[0x14000] = Object.assign(new BasePeripheral(mcu, "XIP"), { readUint32: () => 0 });
    const oscillator = mcu.peripherals[0x40060];
    const readOscillator = oscillator.readUint32.bind(oscillator);
    oscillator.readUint32 = (at) => (at === RANDOMBIT ? Number(Math.random() < 0.7) : readOscillator(at));
    mcu.peripherals[0x40034] = this.uart = new Uart(mcu, board);
    const watchdog = mcu.peripherals[0x40058];
    watchdog.onWatchdogTrigger = () => {
      // Or it would ring again at once, for ever.
      watchdog.alarm.enable = false;
      this.resetBy = "the watchdog";
    };
    this.system = intercept(mcu.ppb, [AIRCR, SCR], (at, value) => {
      if (at === AIRCR && value & 4) this.resetBy = "the firmware";
    });
    this.gates = intercept(mcu.clocks, [SLEEP_EN0, SLEEP_EN1]);
    [10, 20, 30, 876].forEach((count, channel) => (mcu.adc.channelValues[channel < 3 ? channel : 4] = count));
    if (board.usb) plugIn(mcu, board);
    this.wire();
    this.startAsTheRomDoes();
  }

  get nanos() {
    return this.clock.nanos;
  }

  wire() {
    const { mcu, board } = this;
    for (const name of ["wake", "led"]) {
      let high = false;
      mcu.gpio[PINS[name]].addListener((state) => {
        if (high !== (state === GPIOPinState.High)) board.log(`${name} ${Number((high = !high))}`);
      });
    }
    const [spi, select] = [mcu.spi[0], mcu.gpio[PINS.select]];
    select.addListener(() => board.camera?.select());
    let reply;
    const done = this.clock.createAlarm(() => spi.completeTransmit(reply));
    spi.onTransmit = (byte) => {
      if (spi.clockFrequency > 8e6 || spi.spiMode !== 0) throw new Error("the camera needs mode 0 and 8 MHz at most");
      if (!mcu.gpio[PINS.miso].pulldownEnabled || !mcu.gpio[PINS.rx].pullupEnabled) throw new Error("an input floats");
      reply = (select.value === GPIOPinState.Low && board.camera?.exchange(byte)) || 0;
      done.schedule(((8 + board.gap) * 1e9) / spi.clockFrequency);
    };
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

  sleep(nanos) {
    if (this.system[SCR] & 4) {
      // IO and its pads; the timer, UART0, USB and the watchdog's tick.
      if (~this.gates[SLEEP_EN0] & 0x900 || ~this.gates[SLEEP_EN1] & 0x1ce0) throw new Error("nothing can wake the chip");
      const seconds = Math.floor(this.deepNanos / 1e9);
      if (Math.floor((this.deepNanos += nanos) / 1e9) > seconds) this.board.log("slept deeply for a second");
    }
    this.clock.tick(nanos);
  }

  run(nanos) {
    const { core, clock } = this;
    const [end, cycle] = [clock.nanos + nanos, 1e9 / this.mcu.clkSys];
    this.uart.listen();
    while (clock.nanos < end && !this.resetBy) {
      if (core.waiting || this.hung) this.sleep(Math.min(clock.nextAlarm?.nanos ?? end, end) - clock.nanos);
      else if (core.PC < 0x4000) this.callRom();
      else clock.tick(core.executeInstruction() * cycle);
    }
  }
}
