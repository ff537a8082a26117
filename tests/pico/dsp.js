// The instructions of the DSP extension that rp2350js lacks, and USAT, to which it gives a bit too
// many. They follow the Armv8-M manual, but none sets Q.
import { conditionPassed } from "rp2350js";

const low = (word) => (word << 16) >> 16;
const high = (word) => word >> 16;
const halves = (bottom, top) => (bottom & 0xffff) | (top << 16);
const rotated = (word, bits) => (word >>> bits) | (bits && word << (32 - bits));
const clamped = (value, least, most) => Math.min(Math.max(value, least), most);
const isUsat = (first) => (first & 0xffd0) === 0xf380;
const lane = (word, at, bits, signed) => (signed ? (word << (32 - bits * (at + 1))) >> (32 - bits) : (word >>> (bits * at)) % 2 ** bits);

/** The flags that SEL reads: a mask of the lanes whose last sum or difference was not negative, or carried. */
const greaterOrEqual = {
  get: ({ xpsr }) => [0, 1, 2, 3].reduce((mask, at) => mask | (xpsr & (0x10000 << at) ? 0xff << (8 * at) : 0), 0),
  set: (regs, flags) => (regs.xpsr = ((regs.xpsr & ~0xf0000) | (flags << 16)) >>> 0),
};

/** Sums and differences of bytes or halves: plain, saturating or halving. */
function parallel(regs, operation, kind, n, m) {
  const [bits, signed, form] = [operation & 3 ? 16 : 8, !(kind & 4), kind & 3];
  const crossed = (operation & 3) === 2;
  const least = signed ? -(2 ** (bits - 1)) : 0;
  let [result, flags] = [0, 0];
  for (let at = 0; at < 32 / bits; at++) {
    const subtracts = Boolean(operation & 4) !== (crossed && at === 0);
    const [a, b] = [lane(n, at, bits, signed), lane(m, crossed ? 1 - at : at, bits, signed)];
    const exact = subtracts ? a - b : a + b;
    const value = [exact, clamped(exact, least, least + 2 ** bits - 1), exact >> 1][form];
    result |= (value & (2 ** bits - 1)) << (bits * at);
    if (exact >= (signed || subtracts ? 0 : 2 ** bits)) flags |= bits === 8 ? 1 << at : 3 << (2 * at);
  }
  if (form === 0) greaterOrEqual.set(regs, flags);
  return result;
}

/** What gives the result of the instruction `first second`, if it is one of those. */
function decode(regs, first, second) {
  const [n, m, third] = [regs.r[first & 15] | 0, regs.r[second & 15] | 0, second >> 12];
  const [operation, kind, added] = [(first >> 4) & 15, (second >> 4) & 15, third === 15 ? 0 : regs.r[third] | 0];
  const shift = ((second >> 10) & 0x1c) | ((second >> 6) & 3);
  if (first >> 8 === 0xfb) {
    const other = kind & 1 ? rotated(m, 16) : m;
    if (operation === 2) return () => added + low(n) * low(other) + high(n) * high(other);
    if (operation === 4) return () => added + low(n) * low(other) - high(n) * high(other);
    if (operation === 3) return () => added + Math.floor((n * low(other)) / 65536);
    if (operation === 7) return () => [0, 1, 2, 3].reduce((sum, at) => sum + Math.abs(lane(n, at, 8) - lane(m, at, 8)), added);
  } else if (first >> 8 === 0xfa) {
    if (operation >= 8 && kind < 8) return () => parallel(regs, operation & 7, kind, n, m);
    if (operation === 8 && (kind === 8 || kind === 10)) return () => clamped(kind === 8 ? m + n : m - n, -(2 ** 31), 2 ** 31 - 1);
    if (operation === 10 && kind === 8) return () => m ^ ((n ^ m) & greaterOrEqual.get(regs));
    if ((operation === 2 || operation === 3) && kind & 8) {
      const [base, bytes] = [(first & 15) === 15 ? 0 : n, rotated(m, 8 * (kind & 3))];
      return () => halves(base + lane(bytes, 0, 8, operation === 2), high(base) + lane(bytes, 2, 8, operation === 2));
    }
  } else if (first >> 4 === 0xeac) {
    return () => (kind & 2 ? halves(m >> (shift || 31), high(n)) : halves(n, high(m << shift)));
  } else if (isUsat(first) && second < 0x8000) {
    const saturated = (value) => clamped(value, 0, 2 ** (second & 31) - 1);
    if (first & 0x20 && !shift) return () => halves(saturated(low(n)), saturated(high(n)));
    return () => saturated(first & 0x20 ? n >> shift : n << shift);
  }
  return undefined;
}

/** Executes the core's next instruction, which starts with `first`, if it is one of those. Returns its cycles, or else 0. */
export function executeDsp(core, first) {
  const { regs, chip } = core;
  if (first >> 9 !== 0x7d && first >> 4 !== 0xeac && !isUsat(first)) return 0;
  const second = chip.readUint16(regs.pc + 2);
  const result = decode(regs, first, second);
  if (!result) return 0;
  if (!regs.itState || conditionPassed(regs, regs.itState >> 4)) regs.r[(second >> 8) & 15] = result() >>> 0;
  regs.itState = regs.itState & 7 ? (regs.itState & 0xe0) | ((regs.itState << 1) & 0x1f) : 0;
  regs.pc += 4;
  core.cycles++;
  return 1;
}
