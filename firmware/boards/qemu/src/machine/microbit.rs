//! `-M microbit`: an nRF51 (Cortex-M0), whose flash controller QEMU models as NOR flash.

use crate::{counter, register::Register};
use core::slice;
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use tinyvote_firmware::store::{MappedFlash, MemoryMap};

pub const MAP: MemoryMap = MemoryMap::QEMU_M0;
pub const RAM_SIZE: usize = if cfg!(feature = "app") {
    32 << 10
} else {
    16 << 10
};

const UART_START_RX: Register = Register::at(0x4000_2000);
const UART_START_TX: Register = Register::at(0x4000_2008);
const UART_RX_READY: Register = Register::at(0x4000_2108);
const UART_TX_READY: Register = Register::at(0x4000_211C);
const UART_ENABLE: Register = Register::at(0x4000_2500);
const UART_RX: Register = Register::at(0x4000_2518);
const UART_TX: Register = Register::at(0x4000_251C);

const FINE_TIMER: usize = 0x4000_8000;
const COARSE_TIMER: usize = 0x4000_9000;
const TIMER_START: usize = 0x000;
const TIMER_CAPTURE: usize = 0x040;
const TIMER_BITMODE: usize = 0x508;
const TIMER_PRESCALER: usize = 0x510;
const TIMER_CAPTURED: usize = 0x540;

const NVMC_READY: Register = Register::at(0x4001_E400);
const NVMC_CONFIG: Register = Register::at(0x4001_E504);
const NVMC_ERASE_PAGE: Register = Register::at(0x4001_E508);
const NVMC_READ: u32 = 0;
const NVMC_WRITE: u32 = 1;
const NVMC_ERASE: u32 = 2;

pub fn start() {
    UART_ENABLE.set(4);
    UART_START_RX.set(1);
    UART_START_TX.set(1);
    for (timer, prescaler) in [(FINE_TIMER, 0_u32), (COARSE_TIMER, 8)] {
        Register::at(timer + TIMER_BITMODE).set(3_u32);
        Register::at(timer + TIMER_PRESCALER).set(prescaler);
        Register::at(timer + TIMER_START).set(1_u32);
    }
}

pub fn uart_ready() -> bool {
    UART_RX_READY.get() != 0
}

pub fn uart_read() -> u8 {
    UART_RX_READY.set(0);
    UART_RX.get() as u8
}

pub fn uart_write(byte: u8) {
    UART_TX_READY.set(0);
    UART_TX.set(byte.into());
    while UART_TX_READY.get() == 0 {}
}

pub fn instructions(task: &mut dyn FnMut()) -> u64 {
    let now = |timer| -> u32 {
        Register::at(timer + TIMER_CAPTURE).set(1_u32);
        Register::at(timer + TIMER_CAPTURED).get()
    };
    let (coarse, fine) = (now(COARSE_TIMER), now(FINE_TIMER));
    task();
    let fine = now(FINE_TIMER).wrapping_sub(fine);
    let coarse = now(COARSE_TIMER).wrapping_sub(coarse);
    counter::from_ticks(counter::unwrapped(fine, coarse), 16)
}

/// The slots, behind the flash controller.
pub struct Flash(());

pub unsafe fn flash() -> Flash {
    Flash(())
}

fn with_nvmc(mode: u32, action: impl FnOnce()) {
    NVMC_CONFIG.set(mode);
    action();
    while NVMC_READY.get() == 0 {}
    NVMC_CONFIG.set(NVMC_READ);
    // The compiler must not carry what it read from flash across this.
    core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        bytes.copy_from_slice(&self.mapped()[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        MAP.store_size()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        for page in (from..to).step_by(Self::ERASE_SIZE) {
            with_nvmc(NVMC_ERASE, || NVMC_ERASE_PAGE.set(MAP.store + page));
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        for (address, &word) in (MAP.store + offset..).step_by(4).zip(bytes.as_chunks().0) {
            let cell = Register::at(address as usize);
            with_nvmc(NVMC_WRITE, || cell.set(u32::from_le_bytes(word)));
        }
        Ok(())
    }
}

impl MappedFlash for Flash {
    fn mapped(&self) -> &[u8] {
        // SAFETY: the slots are mapped there, and only change through `&mut self`.
        unsafe { slice::from_raw_parts(MAP.store as *const u8, MAP.store_size()) }
    }
}
