// Boots a UF2 on an emulated Raspberry Pi Pico or Pico 2, by its family. The link is on standard
// input and output.
//
//   node pico.js IMAGE.uf2 [--usb] [--sensor 0x82 --frames FILE] [--gap BITS] [--microphone] [--turnaround MS]
//
// FILE holds grey frames of 320x240, which an ArduCAM Mega with that sensor sees round and round.
// `--gap` adds idle bits after each byte on SPI. With `--turnaround`, the PC seems to take just that
// long from a reply to its next request, however busy it is. What happens goes to standard error, after
// its emulated time in milliseconds. A file named `command` in the working folder is obeyed and removed.
import fs from "node:fs";
import { parseArgs } from "node:util";
import { Camera } from "./camera.js";
import { Microphone } from "./microphone.js";
import { Rp2040 } from "./rp2040.js";
import { Rp2350 } from "./rp2350.js";

/** How long time stands still for the PC's next request, in its own milliseconds. */
const PATIENCE_MS = 2000;

const [text, flag] = [{ type: "string" }, { type: "boolean" }];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { usb: flag, sensor: text, frames: text, gap: text, microphone: flag, turnaround: text },
});
const image = fs.readFileSync(positionals[0]);
const Chip = [Rp2040, Rp2350].find(({ family }) => family === image.readUInt32LE(28));

/** The flash after the ROM has taken the UF2. */
function flashed() {
  const flash = new Uint8Array(Chip.flashSize).fill(0xff);
  for (let at = 0; at < image.length; at += 512) {
    const word = (index) => image.readUInt32LE(at + 4 * index);
    if (word(0) !== 0x0a324655 || word(4) !== 256 || word(7) !== Chip.family) {
      throw new Error("the ROM would not take this block");
    }
    flash.set(image.subarray(at + 32, at + 288), word(3) - 0x10000000);
  }
  return flash;
}

let chip;
let earlier = 0;
const board = {
  ms: () => earlier + chip.nanos / 1e6,
  log: (line) => process.stderr.write(`${board.ms().toFixed(1)} ${line}\n`),
  usb: values.usb,
  gap: Number(values.gap ?? 0),
  incoming: [],
  outgoing: [],
};
if (values.sensor) board.camera = new Camera(board, Number(values.sensor), fs.readFileSync(values.frames));
if (values.microphone) board.microphone = new Microphone(board);
chip = new Chip(board, flashed());

const after = (ms, action) => chip.clock.createAlarm(action).schedule(ms * 1e6);
/** What waits for the PC's next request, and so for the start of a capture. */
const cues = [];
const commands = {
  reset: () => (chip.resetBy = "the pin"),
  fault: () => chip.core.exceptionEntry(3),
  hang: () => (chip.hung = true),
  move: () => chip.mcu.gpio[14].setInputValue(true),
  rest: () => chip.mcu.gpio[14].setInputValue(false),
  press: () => chip.mcu.gpio[13].setInputValue(false),
  release: () => chip.mcu.gpio[13].setInputValue(true),
  mark() {},
  remind: () => after(500, () => board.log("reminder")),
  play: (file) => board.microphone.play(fs.readFileSync(file)),
  stall: () => board.microphone.whenCaughtUp.push(() => after(500, commands.hang), () => after(1700, () => (chip.hung = false))),
  end: () => cues.push(() => board.microphone.endTheRun()),
};

const turnaround = Number(values.turnaround ?? 0);
const STEP_MS = turnaround ? 0.125 : 2;
/** The timer that ends a wait for the PC, and the emulated time up to which nothing holds the chip back. */
let [waiting, hurriedUntil] = [undefined, 0];

process.stdin.on("data", (bytes) => {
  cues.splice(0).forEach((cue) => cue());
  if (!turnaround) return board.incoming.push(...bytes);
  after(turnaround, () => board.incoming.push(...bytes));
  hurriedUntil = board.ms() + 20;
  if (waiting) resume();
});
process.stdin.on("end", () => process.exit(0));

function resume() {
  clearTimeout(waiting);
  waiting = undefined;
  step();
}

function step() {
  if (fs.existsSync("command")) {
    const line = fs.readFileSync("command", "utf8");
    const [name, argument] = line.split(" ");
    fs.rmSync("command");
    board.log(line);
    commands[name](argument);
  }
  const started = performance.now();
  const hasReplied = () => turnaround && board.outgoing.at(-1) === 0;
  for (let ms = 0; ms < 2 && !hasReplied(); ms += STEP_MS) chip.run(STEP_MS * 1e6);
  if (hasReplied()) waiting = setTimeout(resume, PATIENCE_MS);
  if (board.outgoing.length) process.stdout.write(Uint8Array.from(board.outgoing.splice(0)));
  if (chip.resetBy) {
    board.log(`reset by ${chip.resetBy}`);
    earlier = board.ms();
    chip = new Chip(board, chip.mcu.flash);
  }
  if (waiting) return;
  // Emulated time must not outrun the PC's, or the firmware would tire of waiting for it.
  const left = 2 - (performance.now() - started);
  if (left > 0 && !chip.hung && board.ms() > hurriedUntil) setTimeout(step, left);
  else setImmediate(step);
}
step();
