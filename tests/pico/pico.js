// Boots a UF2 on an emulated Raspberry Pi Pico. The link is on standard input and output.
//
//   node pico.js IMAGE.uf2 [--usb] [--sensor 0x82 --frames FILE] [--gap BITS]
//
// FILE holds grey frames of 320x240, which an ArduCAM Mega with that sensor sees round and round.
// `--gap` adds idle bits after each byte on SPI. What happens goes to standard error, after its
// emulated time in milliseconds. A file named `command` in the working folder is obeyed and removed.
import fs from "node:fs";
import { parseArgs } from "node:util";
import { Camera } from "./camera.js";
import { Chip } from "./chip.js";

const text = { type: "string" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { usb: { type: "boolean" }, sensor: text, frames: text, gap: text },
});

/** The flash after the ROM has taken the UF2 at `path`. */
function flashed(path) {
  const [file, flash] = [fs.readFileSync(path), new Uint8Array(2 << 20).fill(0xff)];
  for (let at = 0; at < file.length; at += 512) {
    const word = (index) => file.readUInt32LE(at + 4 * index);
    if (word(0) !== 0x0a324655 || word(4) !== 256 || word(7) !== 0xe48bff56) {
      throw new Error("the ROM would not take this block");
    }
    flash.set(file.subarray(at + 32, at + 288), word(3) - 0x10000000);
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
chip = new Chip(board, flashed(positionals[0]));

const commands = {
  reset: () => (chip.resetBy = "the pin"),
  fault: () => chip.core.exceptionEntry(3),
  hang: () => (chip.hung = true),
  move: () => chip.mcu.gpio[14].setInputValue(true),
  rest: () => chip.mcu.gpio[14].setInputValue(false),
};

process.stdin.on("data", (bytes) => board.incoming.push(...bytes));
process.stdin.on("end", () => process.exit(0));

function step() {
  if (fs.existsSync("command")) {
    const name = fs.readFileSync("command", "utf8");
    fs.rmSync("command");
    board.log(name);
    commands[name]();
  }
  const started = performance.now();
  chip.run(2e6);
  if (board.outgoing.length) process.stdout.write(Uint8Array.from(board.outgoing.splice(0)));
  if (chip.resetBy) {
    board.log(`reset by ${chip.resetBy}`);
    earlier = board.ms();
    chip = new Chip(board, chip.mcu.flash);
  }
  // Emulated time must not outrun the PC's, or the firmware would tire of waiting for it.
  const left = 2 - (performance.now() - started);
  if (left > 0 && !chip.hung) setTimeout(step, left);
  else setImmediate(step);
}
step();
