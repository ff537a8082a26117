// Either Pico's chip, from one reset to the next: its wiring, its resets and its sleep.
import { GPIOPinState } from "rp2040js";
import { plugIn } from "./usb.js";

const PINS = { rx: 1, wake: 15, miso: 16, select: 17, led: 25 };
/** What tells this board from another. */
export const UNIQUE_ID = Buffer.from("E661385283472D2F", "hex");

/** Sends writes to `offsets` of a peripheral to `write`, and reads back what was written. */
export function intercept(peripheral, offsets, write = () => {}) {
  const held = {};
  const [oldRead, oldWrite] = [peripheral.readUint32, peripheral.writeUint32];
  peripheral.readUint32 = (at) => (offsets.includes(at) ? (held[at] ?? 0) : oldRead.call(peripheral, at));
  peripheral.writeUint32 = (at, value) =>
    offsets.includes(at) ? write(at, (held[at] = value)) : oldWrite.call(peripheral, at, value);
  return held;
}

/** A chip's own class gives it `uart`, `step`, and `isAsleep` and `isDeep` and `canWake`. */
export class Chip {
  constructor(board, flash, mcu, core, watchdog) {
    Object.assign(this, { board, mcu, core, clock: mcu.clock, deepNanos: 0 });
    const fail = (_, message) => {
      throw new Error(`${message}, at ${core.PC.toString(16)}`);
    };
    mcu.logger = { debug() {}, info() {}, warn() {}, error: fail };
    mcu.onBreak = () => fail("", "an undefined instruction");
    mcu.flash.set(flash);
    mcu.sram.fill(0xa5);
    watchdog.onWatchdogTrigger = () => {
      // Or it would ring again at once, for ever.
      watchdog.alarm.enable = false;
      this.resetBy = "the watchdog";
    };
    if (board.usb) plugIn(mcu, board);
    this.wire();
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

  sleep(nanos) {
    if (this.isDeep()) {
      if (!this.canWake()) throw new Error("nothing can wake the chip");
      const seconds = Math.floor(this.deepNanos / 1e9);
      if (Math.floor((this.deepNanos += nanos) / 1e9) > seconds) this.board.log("slept deeply for a second");
    }
    this.clock.tick(nanos);
  }

  run(nanos) {
    const { clock } = this;
    const [end, cycle] = [clock.nanos + nanos, 1e9 / this.mcu.clkSys];
    this.uart.listen();
    while (clock.nanos < end && !this.resetBy) {
      if (this.hung || this.isAsleep()) this.sleep(Math.min(clock.nextAlarm?.nanos ?? end, end) - clock.nanos);
      else clock.tick(this.step() * cycle);
    }
  }
}
