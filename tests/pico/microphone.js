// A voltage on GP26, and a witness of the samples that the firmware reads from DMA's ring.

const [RATE, RING_BYTES, FILLER] = [16000, 1 << 15, 2];

export class Microphone {
  constructor(board) {
    Object.assign(this, { board, counts: [2048], made: 0, whenCaughtUp: [] });
  }

  /** Plays a file of the ADC's counts, as 16-bit words, round and round. */
  play(bytes) {
    this.counts = Array.from({ length: bytes.length / 2 }, (_, at) => bytes.readUInt16LE(2 * at));
  }

  /** Moves DMA on by whole rings, to between half a second and a second and a half before its count runs out. */
  endTheRun() {
    this.filler.transCount = RATE / 2 + ((this.filler.transCount - RATE / 2) % (RING_BYTES / 2));
  }

  connect(mcu) {
    const { adc } = mcu;
    const [filler, convert, read] = [mcu.dma.channels[FILLER], adc.onADCRead, mcu.readUint16.bind(mcu)];
    let [next, mostWaiting] = [0, 0];
    this.filler = filler;
    adc.onADCRead = (channel) => {
      adc.channelValues[0] = this.counts[this.made++ % this.counts.length];
      if (filler.transCount === filler.transCountReload && this.made > 1) this.board.log("DMA starts again");
      if (this.made % RATE === 0) {
        this.board.log(`a second, with at most ${mostWaiting} samples waiting`);
        mostWaiting = 0;
      }
      convert(channel);
    };
    mcu.readUint16 = (address) => {
      if ((address ^ filler.writeAddr) >>> 0 < RING_BYTES && this.made) {
        // The sample that lies there is the latest with that place in the ring.
        const waiting = (this.made - (address % RING_BYTES) / 2) % (RING_BYTES / 2);
        if (this.made - waiting !== next) this.board.log("skipped");
        if (waiting < 16) this.whenCaughtUp.splice(0).forEach((action) => action());
        [next, mostWaiting] = [this.made - waiting + 1, Math.max(mostWaiting, waiting)];
      }
      return read(address);
    };
  }
}
