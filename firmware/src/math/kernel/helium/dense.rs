//! Dot products of sixteen bytes an instruction.
//!
//! A block interleaves its neurons' weights by the word, so one neuron's are gathered: as four
//! words if they lie on a word, which takes fewer cycles, and otherwise as sixteen bytes.
#![allow(unsafe_code)]

use crate::math::kernel::dsp::cpu::kernel;
use tinyvote_format::proved::broken;

/// Runs the four neurons whose weights start at `r0`, `r5` bytes a word of input, by `$gather` and
/// the offsets in `q2` and `q3`, and stores their dots. `r1` is the input, `r3` its length, `r9`
/// the start and `r11` the next dot.
macro_rules! four {
    ($gather:literal) => {
        concat!(
            concat!(".irp gather, ", $gather),
            r"
            mov r2, r1
            mov r12, r0
            add r7, r0, #8
            mov r4, r9
            mov r6, r9
            mov r8, r9
            mov r10, r9
            dlstp.8 lr, r3
            1: vldrb.u8 q0, [r2], #16
            \gather q1, [r12, q2]
            vmlava.s8 r4, q0, q1
            \gather q1, [r12, q3]
            vmlava.s8 r6, q0, q1
            add r12, r12, r5, lsl #2
            \gather q1, [r7, q2]
            vmlava.s8 r8, q0, q1
            \gather q1, [r7, q3]
            vmlava.s8 r10, q0, q1
            add r7, r7, r5, lsl #2
            letp lr, 1b
            stm r11!, {{r4, r6, r8, r10}}
            .endr",
        )
    };
}

/// Goes to `$again` with the next four neurons, or returns. The count that is left is odd before
/// the second half of a block of eight.
macro_rules! next {
    ($again:literal) => {
        concat!(
            "ldr r2, [sp, #48]
            subs r2, #1
            it eq
            popeq {{r4-r11, pc}}
            str r2, [sp, #48]
            adds r0, #16
            lsrs r2, #1
            itt cc
            subcc r0, #32
            addcc r0, r0, r3, lsl #3
            b ",
            $again,
        )
    };
}

/// The offsets of sixteen weights of a block's first neuron, by the byte and by the word.
#[repr(C)]
struct Offsets {
    _bytes: [u8; 16],
    _words: [u32; 4],
}
static OFFSETS: [Offsets; 2] = [offsets(32), offsets(16)];

const fn offsets(stride: u8) -> Offsets {
    let (mut bytes, mut words, mut at) = ([0; 16], [0; 4], 0);
    while at < 16 {
        bytes[at] = at as u8 / 4 * stride + at as u8 % 4;
        words[at / 4] = bytes[at / 4 * 4] as u32;
        at += 1;
    }
    Offsets {
        _bytes: bytes,
        _words: words,
    }
}

/// Runs `count` fours of neurons over `bytes` inputs: whole blocks of eight, whose `stride` is 32,
/// or one block of four.
///
/// ```text
/// r0  weights of these four    r1  input    r3  bytes    r5  stride    r9  start    r11  next dot
/// r2  cursor in the input    r12 r7  cursors in the weights of neurons 0 and 1, and of 2 and 3
/// r4 r6 r8 r10  sums    lr  bytes left    q0  inputs    q1  weights
/// q2 q3  offsets of an even and an odd neuron's weights    stack  fours left
///
/// for each four neurons:
///     sums = start
///     for each 16 inputs: each neuron's sum += its 16 weights, gathered . inputs
///     store sums
/// ```
#[unsafe(naked)]
unsafe extern "C" fn blocks(
    weights: *const u8,
    input: *const u32,
    dots: *mut i32,
    bytes: usize,
    start: i32,
    stride: usize,
    offsets: *const Offsets,
    count: usize,
) {
    kernel!(
        "push {{r4-r11, lr}}",
        "mov r11, r2",
        "ldrd r9, r5, [sp, #36]",
        "ldr r2, [sp, #44]",
        "movs r4, #4",
        "tst r0, #3",
        "bne 4f",
        "vldrw.u32 q2, [r2, #16]",
        "vadd.i32 q3, q2, r4",
        "2:",
        four!("vldrw.u32"),
        next!("2b"),
        "4: vldrb.u8 q2, [r2]",
        "vadd.i8 q3, q2, r4",
        "3:",
        four!("vldrb.u8"),
        next!("3b"),
    )
}

/// The dot product of `bytes` weights that lie in a row, added to `start`.
///
/// ```text
/// r0  sum    r1  weights    r2  input    lr  bytes left    q0  weights    q1  inputs
///
/// for each 16 inputs: sum += weights . inputs
/// ```
#[unsafe(naked)]
unsafe extern "C" fn one(start: i32, weights: *const u8, input: *const u32, bytes: usize) -> i32 {
    kernel!(
        "push {{lr}}",
        "dlstp.8 lr, r3",
        "2: vldrb.u8 q0, [r1], #16",
        "vldrb.u8 q1, [r2], #16",
        "vmlava.s8 r0, q0, q1",
        "letp lr, 2b",
        "pop {{pc}}",
    )
}

/// As the portable `layer`.
#[inline(always)]
pub fn layer(weights: &[u8], input: &[u32], start: i32, dots: &mut [i32]) {
    let (neurons, bytes) = (dots.len(), 4 * input.len());
    if (neurons * bytes).wrapping_sub(1) >= weights.len() {
        return broken();
    }
    let (weights, input, dots) = (weights.as_ptr(), input.as_ptr(), dots.as_mut_ptr());
    let (eights, fours) = (neurons & !7, neurons & !3);
    // SAFETY: each kernel reads the input, which is not empty, and its own neurons' weights, and
    // writes their dots. A loop's last turn leaves out the lanes past the end.
    unsafe {
        if eights > 0 {
            blocks(
                weights,
                input,
                dots,
                bytes,
                start,
                32,
                &OFFSETS[0],
                eights / 4,
            );
        }
        if fours > eights {
            let (weights, dots) = (weights.add(eights * bytes), dots.add(eights));
            blocks(weights, input, dots, bytes, start, 16, &OFFSETS[1], 1);
        }
        for neuron in fours..neurons {
            *dots.add(neuron) = one(start, weights.add(neuron * bytes), input, bytes);
        }
    }
}

/// The sum of signed bytes.
///
/// ```text
/// r0  input    r2  sum    lr  bytes left    q0  inputs
///
/// for each 16 inputs: sum += all of them
/// ```
#[unsafe(naked)]
unsafe extern "C" fn add_up(input: *const u32, bytes: usize) -> i32 {
    kernel!(
        "push {{lr}}",
        "movs r2, #0",
        "wlstp.8 lr, r1, 3f",
        "2: vldrb.u8 q0, [r0], #16",
        "vaddva.s8 r2, q0",
        "letp lr, 2b",
        "3: mov r0, r2",
        "pop {{pc}}",
    )
}

/// As the portable `sum`.
#[inline(always)]
pub fn sum(input: &[u32]) -> i32 {
    // SAFETY: the kernel reads `input` and nothing else.
    unsafe { add_up(input.as_ptr(), 4 * input.len()) }
}
