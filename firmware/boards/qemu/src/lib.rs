//! QEMU's machines as boards: port, flash, RAM, an instruction counter and a stack gauge.
//!
//! Start QEMU with `-semihosting-config enable=on,target=native`. The link is then the machine's UART,
//! and RAM has its usual size. With `,arg=pipe,arg=BYTES` added, as `tinyvote` does, the link is
//! QEMU's standard input and output, and RAM ends after `BYTES`.
#![no_std]

#[cfg_attr(machine = "m0", path = "machine/microbit.rs")]
#[cfg_attr(any(machine = "m4", machine = "m33"), path = "machine/mps2.rs")]
#[cfg_attr(machine = "m55", path = "machine/mps3.rs")]
#[cfg_attr(machine = "rv32", path = "machine/virt.rs")]
mod machine;

#[cfg(any(machine = "m4", machine = "m33", machine = "m55"))]
mod cmsdk;
mod counter;
mod port;
mod ram;
mod register;

#[cfg(target_arch = "arm")]
pub use cortex_m_rt::entry;
pub use machine::Flash;
pub use port::Port;
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::entry;

use tinyvote_firmware::device::Board;

/// What the device loop runs on.
pub struct Parts {
    /// The link's port.
    pub port: Port,
    /// The two slots.
    pub flash: Flash,
    /// All the RAM that the stack and the statics leave.
    pub work: &'static mut [u8],
}

impl Parts {
    /// Sets the machine up.
    ///
    /// # Safety
    /// Call it once.
    #[inline(never)]
    pub unsafe fn take() -> Self {
        ram::paint_stack();
        machine::start();
        let (pipe, ram) = match pipe_argument() {
            Some(ram) => (true, ram),
            None => (false, machine::RAM_SIZE),
        };
        Self {
            port: Port::new(pipe),
            // SAFETY: nothing else refers to the slots, or to the RAM past the statics.
            flash: unsafe { machine::flash() },
            work: unsafe { ram::work(ram) },
        }
    }
}

/// The size of RAM, if the command line asks for the pipe.
fn pipe_argument() -> Option<usize> {
    let line = semihosting::experimental::env::args::<64>().ok()?;
    let mut words = &line;
    (words.next()? == Ok("pipe")).then_some(())?;
    words.next()?.ok()?.parse().ok()
}

/// The machine's name, instruction counter and stack gauge.
pub struct Emulator;

impl Board for Emulator {
    fn name(&self) -> &str {
        machine::MAP.name
    }

    fn count_instructions(&mut self, task: &mut dyn FnMut()) -> Option<u32> {
        counter::count(task)
    }

    fn peak_stack_bytes(&self) -> Option<u32> {
        Some(ram::peak_stack())
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    semihosting::process::exit(101)
}

#[cfg(target_arch = "arm")]
#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    semihosting::process::exit(102)
}

#[cfg(target_arch = "riscv32")]
#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &riscv_rt::TrapFrame) -> ! {
    semihosting::process::exit(102)
}
