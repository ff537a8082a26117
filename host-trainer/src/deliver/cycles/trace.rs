//! Follows QEMU's log of the blocks that it runs, and prices the calls that the image measures.

use super::parts::{Mark, Part, Place, Plan};
use super::program::{Block, Program};
use super::timing::{Flow, refill};
use crate::model::cycles::Cpu;
use std::collections::{BTreeMap, HashMap};
use std::{mem, ops::Range};

/// QEMU ends a block at the edge of a page of this many bytes, branch or no branch.
const PAGE: u32 = 1024;

/// One call that the image measured.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// As the image counts them: beyond those of an empty call.
    pub instructions: u64,
    /// All of them.
    pub cycles: u64,
    pub(crate) parts: BTreeMap<Part, u64>,
}

/// Takes the lines of `-d exec,nochain`. Its memory does not grow with their number.
pub struct Tracer {
    program: Program,
    plan: Plan,
    /// The code of `counter::measure`, which calls what is measured through a register.
    measure: Range<u32>,
    marks: HashMap<u32, Mark>,
    blocks: HashMap<u32, (Block, Option<Mark>)>,
    /// The block that QEMU has named last. It may yet say that it did not run it.
    named: Option<u32>,
    /// The block that ran before that, whose end is not known until the next one's start is.
    ran: Option<u32>,
    /// In a measured call, each return address with the part that is returned to.
    stack: Vec<(u32, Part)>,
    place: Place,
    /// The call so far, and before it those that calibrate its count: an empty one, and NOPs.
    call: Call,
    calibration: Vec<Call>,
    calls: Vec<Call>,
}

impl Tracer {
    /// One for the image `elf`, unless that lacks its symbols.
    pub fn new(cpu: Cpu, elf: &[u8]) -> Option<Self> {
        let program = Program::new(cpu, elf)?;
        let functions = || program.functions.iter();
        let measure = functions().find(|it| it.name.contains("7counter7measure"))?;
        let marks = functions().filter_map(|it| Some((it.code.start, Mark::of(&it.name)?)));
        let mut marks = HashMap::from_iter(marks);
        // Without this one, all of a trunk would seem to be its first layer.
        if !marks.values().any(|mark| matches!(mark, Mark::EndOfTurn)) {
            marks.retain(|_, mark| !matches!(mark, Mark::Trunk));
        }
        Some(Self {
            measure: measure.code.clone(),
            marks,
            program,
            plan: Plan::default(),
            blocks: HashMap::new(),
            named: None,
            ran: None,
            stack: Vec::new(),
            place: Place::default(),
            call: Call::default(),
            calibration: Vec::new(),
            calls: Vec::new(),
        })
    }

    /// Tells the parts of this model apart.
    pub(crate) fn with_plan(self, plan: Plan) -> Self {
        Self { plan, ..self }
    }

    /// Takes the next line of the log. Returns whether it is one of the trace.
    pub fn follow(&mut self, line: &[u8]) -> bool {
        if line.starts_with(b"Stopped execution") {
            self.named = None;
            return true;
        }
        let Some(address) = address(line) else {
            return line.starts_with(b"cpu_io_recompile");
        };
        if let Some(next) = self.named.replace(address)
            && let Some(start) = self.ran.replace(next)
        {
            self.run(start, next);
        }
        true
    }

    /// The calls that have ended since this was last asked.
    pub fn calls(&mut self) -> Vec<Call> {
        mem::take(&mut self.calls)
    }

    /// Prices the block at `start`, after which the core went on at `next`.
    fn run(&mut self, start: u32, next: u32) {
        if self.stack.is_empty() && !self.measure.contains(&start) {
            return;
        }
        let (block, mark) = self.block(start, next);
        let is_taken = next != block.end;
        if self.stack.is_empty() {
            // QEMU starts a block again at each reading of a timer.
            if block.flow == Flow::CallRegister && !self.measure.contains(&next) {
                self.place = Place::default();
                self.stack.push((block.end, Part::Start));
            }
            return;
        }
        if let Some(mark) = mark {
            self.place.enter(mark, &self.plan);
        }
        let cycles = u64::from(block.cycles + u32::from(is_taken) * refill(self.program.cpu));
        self.call.instructions += u64::from(block.instructions);
        self.call.cycles += cycles;
        let part = self.place.part(&self.plan);
        *self.call.parts.entry(part).or_default() += cycles;
        match block.flow {
            Flow::Call | Flow::CallRegister if is_taken => {
                self.stack.push((block.end, self.place.within));
            }
            // Thumb-1 also uses a call as a long branch, so a return may pass over several.
            Flow::Jump => {
                if let Some(depth) = self.stack.iter().rposition(|&(back, _)| back == next) {
                    self.place.within = self.stack[depth].1;
                    self.stack.truncate(depth);
                }
            }
            _ => {}
        }
        if self.stack.is_empty() {
            self.end_call();
        }
    }

    /// What ran from `start`: all up to a branch, unless QEMU cut it short at `next`.
    fn block(&mut self, start: u32, next: u32) -> (Block, Option<Mark>) {
        let (block, mark) = *self.blocks.entry(start).or_insert_with(|| {
            let mark = self.marks.get(&start).copied();
            (self.program.block(start, u32::MAX), mark)
        });
        let loops = block.flow == Flow::Branch(next.wrapping_sub(block.start) as i32)
            && (next + 2) % PAGE > 2;
        match start < next && next < block.end && !loops {
            true => (self.program.block(start, next), mark),
            false => (block, mark),
        }
    }

    fn end_call(&mut self) {
        let mut call = mem::take(&mut self.call);
        let [empty, _] = &self.calibration[..] else {
            return self.calibration.push(call);
        };
        call.instructions = call.instructions.saturating_sub(empty.instructions);
        self.calibration.clear();
        self.calls.push(call);
    }
}

/// The address in `Trace 0: 0x7f00 [00000000/ADDRESS/00000110/ff020201] name`.
fn address(line: &[u8]) -> Option<u32> {
    let mut fields = line.strip_prefix(b"Trace ")?.split(|&byte| byte == b'/');
    u32::from_str_radix(str::from_utf8(fields.nth(1)?).ok()?, 16).ok()
}
