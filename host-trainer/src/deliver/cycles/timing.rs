//! What a Thumb instruction costs, by Arm's technical reference manuals, with no wait states.
//!
//! | Cycles | M0+ | M4 |
//! |---|---|---|
//! | A load or store | 2 | 2, or 1 straight after a load that its address does not need |
//! | A store at a fixed offset | 2 | 1 |
//! | `n` words at once | 1 + `n`, and 1 more with `pc` | 1 + `n` |
//! | `bl` | 2 | 1 |
//! | A table branch, a division, a float's division or root | | 2, 7, 14 |
//! | Anything else | 1 | 1 |
//! | More for a branch that is taken | 1 | 2 |

use crate::model::cycles::Cpu;

const SP: u32 = 13;
const PC: u32 = 15;

/// Where an instruction may send the core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// To the next one.
    On,
    /// So many bytes from itself.
    Branch(i32),
    /// To a function that it names.
    Call,
    /// To a function in a register.
    CallRegister,
    /// To an address from a register or from memory, as a return does.
    Jump,
}

#[derive(Clone, Copy)]
enum Work {
    /// It takes so many cycles on either core.
    Fixed(u32),
    /// One load or store. `address` has a bit for each register that forms it.
    Access {
        address: u32,
        is_load: bool,
        /// A bit for the register that is loaded, if that can form an address.
        loaded: u32,
    },
    /// So many words are loaded or stored.
    Words(u32),
}

/// A decoded instruction.
#[derive(Clone, Copy)]
pub struct Instruction {
    /// In bytes.
    pub size: u32,
    pub flow: Flow,
    work: Work,
}

impl Instruction {
    /// Decodes the one that starts with these two halfwords.
    pub fn decode(first: u16, second: u16) -> Self {
        let (size, (work, flow)) = match first {
            ..0xE800 => (2, narrow(first.into())),
            _ => (4, wide(first.into(), second.into())),
        };
        Self { size, flow, work }
    }

    /// Its cycles after the instruction `before`, if it does not branch.
    pub fn cycles(&self, cpu: Cpu, before: Option<&Self>) -> u32 {
        match (self.work, cpu) {
            (Work::Fixed(cycles), Cpu::M0Plus) => cycles + u32::from(self.flow == Flow::Call),
            (Work::Fixed(cycles), Cpu::M4) => cycles,
            (Work::Words(words), Cpu::M0Plus) => 1 + words + u32::from(self.flow == Flow::Jump),
            (Work::Words(words), Cpu::M4) => 1 + words,
            (Work::Access { .. }, Cpu::M0Plus) => 2,
            (
                Work::Access {
                    address, is_load, ..
                },
                Cpu::M4,
            ) => {
                let is_pipelined = matches!(before.map(|before| before.work),
                    Some(Work::Access { is_load: true, loaded, .. }) if loaded & address == 0);
                let is_buffered = !is_load && address.is_power_of_two();
                2 - u32::from(is_pipelined || is_buffered)
            }
        }
    }
}

/// The cycles in which `cpu` refills its pipeline after a branch.
pub fn refill(cpu: Cpu) -> u32 {
    match cpu {
        Cpu::M0Plus => 1,
        Cpu::M4 => 2,
    }
}

fn access(is_load: bool, register: u32, address: &[u32]) -> Work {
    Work::Access {
        address: address
            .iter()
            .fold(0, |bits, register| bits | 1 << register),
        is_load,
        loaded: 1u32.unbounded_shl(register),
    }
}

fn jump_if(jumps: bool) -> Flow {
    if jumps { Flow::Jump } else { Flow::On }
}

/// A branch whose offset is the low `bits` of `halfwords`.
fn branch(halfwords: u32, bits: u32) -> Flow {
    Flow::Branch(4 + ((halfwords << (32 - bits)) as i32 >> (31 - bits)))
}

fn narrow(code: u32) -> (Work, Flow) {
    let low = |at: u32| code >> at & 7;
    let is_load = code & 0x800 != 0;
    let work = match code {
        0x4800..0x5000 => access(true, low(8), &[PC]),
        0x5000..0x6000 => access(low(9) >= 3, low(0), &[low(3), low(6)]),
        0x6000..0x9000 => access(is_load, low(0), &[low(3)]),
        0x9000..0xA000 => access(is_load, low(8), &[SP]),
        0xB400..0xB600 | 0xBC00..0xBE00 => Work::Words((code & 0x1FF).count_ones()),
        0xC000..0xD000 => Work::Words((code & 0xFF).count_ones()),
        _ => Work::Fixed(1),
    };
    let flow = match code {
        0x4700..0x4780 | 0xBD00..0xBE00 => Flow::Jump,
        0x4780..0x4800 => Flow::CallRegister,
        0xD000..0xDE00 => branch(code, 8),
        0xE000.. => branch(code, 11),
        // `cbz` and `cbnz`.
        _ if code & 0xF500 == 0xB100 => branch(code >> 3 & 31 | code >> 4 & 32, 7),
        // `mov pc` and `add pc`.
        _ => jump_if(code & 0xFD87 == 0x4487),
    };
    (work, flow)
}

fn wide(first: u32, second: u32) -> (Work, Flow) {
    let (is_load, base, register) = (first & 0x10 != 0, first & 15, second >> 12);
    let is_float = second & 0x0E00 == 0x0A00;
    let work = match first {
        _ if first & 0xFE40 == 0xE800 => {
            let jumps = is_load && second >> PC != 0;
            return (Work::Words(second.count_ones()), jump_if(jumps));
        }
        // `tbb` and `tbh`.
        0xE8D0..0xE8E0 if second & 0xFFE0 == 0xF000 => return (Work::Fixed(2), Flow::Jump),
        // `ldrd` and `strd`, and then the exclusive accesses.
        _ if first & 0xFE40 == 0xE840 && first & 0x120 != 0 => Work::Words(2),
        _ if first & 0xFE40 == 0xE840 => access(is_load, register, &[base]),
        // `vldr` and `vstr`, and then their multiples.
        0xEC00..0xEE00 if is_float && first & 0x120 == 0x100 => access(is_load, 32, &[base]),
        0xEC00..0xEE00 if is_float && first & 0x1A0 != 0 => Work::Words(second & 0xFF),
        // `vdiv` and `vsqrt`.
        _ if is_float && first & 0xFFB0 == 0xEE80 && second & 0x50 == 0 => Work::Fixed(14),
        _ if is_float && first & 0xFFBF == 0xEEB1 && second & 0xD0 == 0xC0 => Work::Fixed(14),
        0xF000..0xF800 if second & 0x8000 != 0 => {
            return (Work::Fixed(1), wide_branch(first, second));
        }
        0xF800..0xFA00 => {
            let is_indexed = first & 0x80 == 0 && second & 0xFC0 == 0 && base != PC;
            let index = if is_indexed { second & 15 } else { base };
            let jumps = is_load && register == PC && first & 0x40 != 0;
            return (access(is_load, register, &[base, index]), jump_if(jumps));
        }
        // `sdiv` and `udiv` take from 2 to 12.
        _ if first & 0xFFD0 == 0xFB90 => Work::Fixed(7),
        _ => Work::Fixed(1),
    };
    (work, Flow::On)
}

fn wide_branch(first: u32, second: u32) -> Flow {
    let (sign, j1, j2) = (first >> 10 & 1, second >> 13 & 1, second >> 11 & 1);
    let low = second & 0x7FF;
    match second & 0x5000 {
        0 if first & 0x380 == 0x380 => Flow::On,
        0 => branch(
            sign << 19 | j2 << 18 | j1 << 17 | (first & 63) << 11 | low,
            20,
        ),
        0x1000 => {
            let high = sign << 2 | (j1 ^ sign ^ 1) << 1 | (j2 ^ sign ^ 1);
            branch(high << 21 | (first & 0x3FF) << 11 | low, 24)
        }
        _ => Flow::Call,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(code: u32) -> Instruction {
        match code {
            ..0x10000 => Instruction::decode(code as u16, 0),
            _ => Instruction::decode((code >> 16) as u16, code as u16),
        }
    }

    #[test]
    fn each_kind_of_instruction_has_the_manuals_cycles() {
        for (text, code, flow, m0, m4) in [
            ("adds r0, r1, r2", 0x1888, Flow::On, 1, 1),
            ("ldr r0, [r1, #4]", 0x6848, Flow::On, 2, 2),
            ("str r0, [r1, #4]", 0x6048, Flow::On, 2, 1),
            ("strb r0, [r1, r2]", 0x5488, Flow::On, 2, 2),
            ("ldm r0!, {r1-r3}", 0xC80E, Flow::On, 4, 4),
            ("push {r4, lr}", 0xB510, Flow::On, 3, 3),
            ("pop {r4, pc}", 0xBD10, Flow::Jump, 4, 3),
            ("bne .-8", 0xD1FA, Flow::Branch(-8), 1, 1),
            ("b .", 0xE7FE, Flow::Branch(0), 1, 1),
            ("blx r3", 0x4798, Flow::CallRegister, 1, 1),
            ("mov pc, r1", 0x468F, Flow::Jump, 1, 1),
            ("bl .+4", 0xF000_F800, Flow::Call, 2, 1),
        ] {
            let it = decode(code);
            let cycles = Cpu::ALL.map(|cpu| it.cycles(cpu, None));
            assert_eq!((it.flow, cycles), (flow, [m0, m4]), "{text}");
        }
        for (text, code, flow, cycles) in [
            ("cbz r0, .+70", 0xB308, Flow::Branch(70), 1),
            ("bne.w .-1000", 0xF47F_AE0A, Flow::Branch(-1000), 1),
            ("b.w .-4096", 0xF7FE_BFFE, Flow::Branch(-4096), 1),
            ("ldm r0!, {r4-r11}", 0xE8B0_0FF0, Flow::On, 9),
            ("ldrd r0, r1, [r2]", 0xE9D2_0100, Flow::On, 3),
            ("ldr pc, [sp], #4", 0xF85D_FB04, Flow::Jump, 2),
            ("str r0, [r1, r2, lsl #2]", 0xF841_0022, Flow::On, 2),
            ("tbb [pc, r0]", 0xE8DF_F000, Flow::Jump, 2),
            ("smlad r0, r1, r2, r0", 0xFB21_0002, Flow::On, 1),
            ("udiv r0, r1, r2", 0xFBB1_F0F2, Flow::On, 7),
            ("vldr s0, [r0]", 0xED90_0A00, Flow::On, 2),
            ("vpush {d8, d9}", 0xED2D_8B04, Flow::On, 5),
            ("vmov r0, r1, d0", 0xEC51_0B10, Flow::On, 1),
            ("vdiv.f32 s0, s0, s1", 0xEE80_0A20, Flow::On, 14),
        ] {
            let it = decode(code);
            assert_eq!(
                (it.flow, it.cycles(Cpu::M4, None)),
                (flow, cycles),
                "{text}"
            );
        }
    }

    #[test]
    fn a_load_overlaps_the_one_before_unless_that_gives_its_address() {
        // ldr r0, [r1]; and then ldr r2, [r1] or ldr r2, [r0].
        let before = decode(0x6808);
        let cycles = [0x680A, 0x6802].map(|code| decode(code).cycles(Cpu::M4, Some(&before)));
        assert_eq!(cycles, [1, 2]);
    }
}
