// An ArduCAM Mega, as its maker's drivers describe it. It throws at whatever they would not do.

const [RESET_MS, WAKE_MS, SETTING_MS, EXPOSURE_MS] = [1000, 300, 2, 33];

export class Camera {
  constructor(board, sensor, frames) {
    Object.assign(this, { board, sensor, frames, registers: {}, pictures: 0, readyAt: 0, busyUntil: 0, sent: [] });
  }

  select() {
    this.sent = [];
  }

  /** The byte that comes back for `byte`. */
  exchange(byte) {
    if (this.sent[0] === 0x3c) {
      if (!this.isDone() || this.at >= this.picture.length) throw new Error("read beyond a picture");
      return this.picture[this.at++] ?? 0xee;
    }
    const [address, ...rest] = (this.sent = [...this.sent, byte]);
    if (address & 0x80 && rest.length === 1) this.write(address & 0x7f, byte);
    return rest.length === 2 ? this.read(address) : 0xee;
  }

  isDone() {
    return this.board.ms() >= this.doneAt;
  }

  read(address) {
    if (address === 0x40) return this.sensor;
    if (address === 0x44) return (this.board.ms() < this.busyUntil ? 1 : 2) | (this.isDone() ? 4 : 0);
    return (this.picture.length >> (8 * (address - 0x45))) & 0xff;
  }

  write(address, value) {
    const [now, { registers, sensor }] = [this.board.ms(), this];
    if (address === 0x07) return Object.assign(this, { registers: {}, off: false, readyAt: now + RESET_MS });
    if (now < Math.max(this.readyAt, this.busyUntil)) throw new Error(`register ${address} was written too soon`);
    if (address === 0x04) return value === 1 ? (this.doneAt = undefined) : this.expose();
    registers[address] = value;
    this.busyUntil = now + SETTING_MS;
    if (address === 0x20 && sensor >= 0x85) delete registers[0x21];
    if (sensor <= 0x82 && address === 0x02) this.power(value === 0x07);
    if (sensor >= 0x85 && address === 0x28) this.power(value === 1);
  }

  power(off) {
    this.off = off;
    this.board.log(off ? "camera off" : "camera on");
    if (!off) this.readyAt = this.board.ms() + WAKE_MS;
  }

  expose() {
    const scale = (this.sensor < 0x85 ? { 1: 1 } : { 2: 2, 3: 1 })[this.registers[0x21]];
    if (this.off || !scale || this.registers[0x20] !== 3) throw new Error("a picture was asked of a camera that is not set up");
    const frame = this.frames.subarray((this.pictures * 320 * 240) % this.frames.length);
    const width = 320 / scale;
    this.picture = new Uint8Array((2 * width * 240) / scale).fill(128);
    for (let pixel = 0; 2 * pixel < this.picture.length; pixel++) {
      const at = scale * (320 * Math.floor(pixel / width) + (pixel % width));
      this.picture[2 * pixel] = scale === 1 ? frame[at] : (frame[at] + frame[at + 1] + frame[at + 320] + frame[at + 321] + 2) >> 2;
    }
    // A picture's first byte is a dummy.
    [this.at, this.doneAt] = [-1, this.board.ms() + EXPOSURE_MS];
    this.board.log(`picture ${this.pictures++}`);
  }
}
