// UART0 at 115,200 baud, with FIFOs that overrun. The emulators' own has no time, and its interrupt
// for sending never ends. `interrupt` is given the level of its line.
import { BasePeripheral } from "rp2040js";

const BYTE_NANOS = 1e10 / 115200;
const DEPTH = 32;
const [DATA, FLAGS, MASK, RAW, MASKED, CLEAR] = [0, 0x18, 0x38, 0x3c, 0x40, 0x44];
const [RECEIVED, SENT] = [0x50, 0x20];

export class Uart extends BasePeripheral {
  constructor(mcu, board, interrupt) {
    super(mcu, "UART0");
    Object.assign(this, { board, interrupt, rx: [], tx: [], held: {}, raw: 0, receiving: false });
    this.receiver = mcu.clock.createAlarm(() => {
      const byte = board.incoming.shift();
      if (this.rx.length < DEPTH) this.rx.push(byte);
      this.receiving = false;
      this.listen();
      this.raise();
    });
    this.sender = mcu.clock.createAlarm(() => {
      board.outgoing.push(this.tx.shift());
      if (this.tx.length) this.sender.schedule(BYTE_NANOS);
      if (this.tx.length === 4) this.raw |= SENT;
      this.raise();
    });
  }

  listen() {
    if (this.receiving || this.board.usb || !this.board.incoming.length) return;
    this.receiving = true;
    this.receiver.schedule(BYTE_NANOS);
  }

  raise() {
    this.interrupt(Boolean(this.readUint32(MASKED)));
  }

  readUint32(offset) {
    const { rx, tx } = this;
    switch (offset) {
      case DATA:
        return rx.shift() ?? 0;
      case FLAGS:
        return (tx.length ? 0x08 : 0x80) | (rx.length ? 0 : 0x10) | (tx.length < DEPTH ? 0 : 0x20);
      case RAW:
        return this.raw | (rx.length ? RECEIVED : 0);
      case MASKED:
        return this.readUint32(RAW) & this.held[MASK];
      default:
        return this.held[offset] ?? 0;
    }
  }

  writeUint32(offset, value) {
    if (offset === CLEAR) this.raw &= ~value;
    else if (offset !== DATA) this.held[offset] = value;
    else if (this.tx.push(value & 0xff) === 1) this.sender.schedule(BYTE_NANOS);
    const divisor = this.held[0x24] + this.held[0x28] / 64;
    if (offset === DATA && Math.abs(this.rp2040.clkPeri / 16 / divisor / 115200 - 1) > 0.01) {
      throw new Error("the UART's speed is wrong");
    }
    this.raise();
  }
}
