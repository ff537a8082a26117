// A PC on the USB port. It works on the controller's buffers as the hardware does, since rp2040js
// hands a buffer back before anything has arrived in it.

const [AVAILABLE, DATA1, FULL, LENGTH] = [1 << 10, 1 << 13, 1 << 15, 0x3ff];
const TURN_NANOS = 125e3;

export function plugIn(mcu, board) {
  const { usbCtrl: usb, usbDPRAM: memory, usbDPRAMView: words } = mcu;
  const toggles = {};

  /** Takes a packet from an endpoint, or gives it `packet`. Returns nothing if it is not ready. */
  function transact(endpoint, packet) {
    const side = 8 * endpoint + (packet ? 4 : 0);
    const control = words.getUint32(0x80 + side, true);
    if (!(control & AVAILABLE)) return undefined;
    if (endpoint && (control & DATA1) !== (toggles[side] ?? 0)) throw new Error("a packet is out of turn");
    toggles[side] = ~control & DATA1;
    const buffer = endpoint ? words.getUint16(side, true) : 0x100;
    const bytes = packet?.() ?? memory.slice(buffer, buffer + (control & LENGTH));
    memory.set(bytes, buffer);
    words.setUint32(0x80 + side, (control & ~(AVAILABLE | FULL | LENGTH)) | (packet ? FULL : 0) | bytes.length, true);
    usb.indicateBufferReady(endpoint, Boolean(packet));
    return bytes;
  }

  function* patiently(packet) {
    for (let turns = 0; turns < 50e6 / TURN_NANOS; turns++) {
      yield;
      const bytes = transact(0, packet);
      if (bytes) return bytes;
    }
    throw new Error("a control request went unanswered for 50 ms");
  }

  function* request(type, code, value, length = 0) {
    yield;
    usb.sendSetupPacket(Uint8Array.of(type, code, value & 0xff, value >> 8, 0, 0, length, 0));
    const data = [];
    do data.push(...(yield* patiently()));
    while (data.length && data.length % 64 === 0 && data.length < length);
    if (length) yield* patiently(() => []);
    return Buffer.from(data);
  }

  function* host() {
    usb.resetDevice();
    for (let turns = 0; turns < 20e6 / TURN_NANOS; turns++) yield;
    yield* request(0, 5, 1);
    const device = yield* request(0x80, 6, 0x100, 18);
    const product = yield* request(0x80, 6, 0x300 | device[15], 255);
    const serial = yield* request(0x80, 6, 0x300 | device[16], 255);
    const parts = yield* request(0x80, 6, 0x200, 255);
    const bulk = {};
    for (let at = 0; at < parts.length; at += parts[at]) {
      if (parts[at + 1] === 5 && parts[at + 3] === 2) bulk[parts[at + 2] & 0x80 ? "in" : "out"] = parts[at + 2] & 15;
    }
    yield* request(0, 9, 1);
    yield* request(0x21, 0x22, 3);
    const id = (at) => device.readUInt16LE(at).toString(16).padStart(4, "0");
    board.log(`usb ${id(8)}:${id(10)} ${product.toString("utf16le", 2)} ${serial.toString("utf16le", 2)}`);
    // A PC's program sees nothing until a short packet has ended the transfer.
    const transfer = [];
    for (;;) {
      yield;
      if (board.incoming.length) transact(bulk.out, () => board.incoming.splice(0, 64));
      const packet = transact(bulk.in);
      if (packet?.length > 50) throw new Error("this packet could meet erratum RP2040-E15");
      transfer.push(...(packet ?? []));
      if (packet?.length < 64) board.outgoing.push(...transfer.splice(0));
    }
  }

  const turns = host();
  const alarm = mcu.clock.createAlarm(() => {
    turns.next();
    alarm.schedule(TURN_NANOS);
  });
  usb.DPRAMUpdated = () => {};
  usb.onUSBEnabled = () => alarm.schedule(100e6);
}
