//! The code of an ELF file, as priced runs of instructions.

use super::timing::{Flow, Instruction};
use crate::model::cycles::Cpu;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use std::ops::Range;

/// A run of instructions that only the last may leave.
#[derive(Clone, Copy)]
pub struct Block {
    pub start: u32,
    pub end: u32,
    pub instructions: u32,
    /// Its cycles, if it does not branch.
    pub cycles: u32,
    /// Where its last instruction may go. A branch's offset is from `start`.
    pub flow: Flow,
}

/// A function, by its mangled name.
pub struct Function {
    pub name: String,
    pub code: Range<u32>,
}

pub struct Program {
    pub cpu: Cpu,
    /// Each section of code, after its address.
    sections: Vec<(u32, Vec<u8>)>,
    pub functions: Vec<Function>,
}

impl Program {
    pub fn new(cpu: Cpu, elf: &[u8]) -> Option<Self> {
        let elf = object::File::parse(elf).ok()?;
        let sections = (elf.sections())
            .filter(|section| section.kind() == SectionKind::Text)
            .filter_map(|section| Some((section.address() as u32, section.data().ok()?.into())));
        let functions = (elf.symbols())
            .filter(|symbol| symbol.kind() == SymbolKind::Text)
            .filter_map(|symbol| {
                // The lowest bit only says that it is Thumb code.
                let start = symbol.address() as u32 & !1;
                Some(Function {
                    name: symbol.name().ok()?.into(),
                    code: start..start.saturating_add(symbol.size() as u32),
                })
            });
        Some(Self {
            cpu,
            sections: sections.collect(),
            functions: functions.collect(),
        })
    }

    fn halfword(&self, address: u32) -> Option<u16> {
        self.sections.iter().find_map(|(start, bytes)| {
            let rest = bytes.get(address.checked_sub(*start)? as usize..)?;
            rest.first_chunk().copied().map(u16::from_le_bytes)
        })
    }

    /// The instructions from `start` up to the first that may branch, or to `end` if that is sooner.
    pub fn block(&self, start: u32, end: u32) -> Block {
        let mut block = Block {
            start,
            end: start,
            instructions: 0,
            cycles: 0,
            flow: Flow::On,
        };
        let mut before = None;
        while block.flow == Flow::On
            && block.end < end
            && let Some(first) = self.halfword(block.end)
        {
            let next = Instruction::decode(first, self.halfword(block.end + 2).unwrap_or(0));
            block.flow = match next.flow {
                Flow::Branch(offset) => Flow::Branch(offset + (block.end - start) as i32),
                flow => flow,
            };
            block.end += next.size;
            block.instructions += 1;
            block.cycles += next.cycles(self.cpu, before.as_ref());
            before = Some(next);
        }
        block
    }
}
