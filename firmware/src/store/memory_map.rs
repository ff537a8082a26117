//! Where each supported board keeps its store. Its firmware and `tinyvote export` both read this.

/// A board's flash: firmware from [`flash`](Self::flash) up to [`store`](Self::store), then two slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryMap {
    /// The name that `--board` takes and `device info` shows.
    pub name: &'static str,
    /// The address of the firmware.
    pub flash: u32,
    /// The address of slot 0.
    pub store: u32,
    /// The size of each slot, with its record area.
    pub slot_size: u32,
    /// The family ID that its UF2 bootloader wants.
    pub uf2_family: Option<u32>,
    /// The work buffer of its camera firmware, if it is a real board.
    pub work_size: Option<u32>,
}

/// The slots of the Pico and the nRF52840. No other store should have this size: see [`former_slot`].
const BOARD_SLOT: u32 = 316 << 10;

/// Where slot 1 began before slots of this size grew to it, if they did. A store or an image with the
/// boards' former slots of 128 KiB has its slot 1 within the present slot 0.
pub const fn former_slot(slot_size: u32) -> Option<u32> {
    match slot_size {
        BOARD_SLOT => Some(128 << 10),
        _ => None,
    }
}

impl MemoryMap {
    /// The Raspberry Pi Pico (RP2040).
    pub const PICO: Self = Self {
        name: "pico",
        flash: 0x1000_0000,
        store: 0x1004_0000,
        slot_size: BOARD_SLOT,
        uf2_family: Some(0xE48B_FF56),
        work_size: Some(208 << 10),
    };

    /// The Raspberry Pi Pico 2 (RP2350), on its Arm cores.
    pub const PICO2: Self = Self {
        name: "pico2",
        flash: 0x1000_0000,
        store: 0x1008_0000,
        slot_size: 1 << 20,
        uf2_family: Some(0xE48B_FF59),
        work_size: Some(448 << 10),
    };

    /// Nordic's nRF52840-DK.
    pub const NRF52840_DK: Self = Self {
        name: "nrf52840-dk",
        flash: 0,
        store: 0x4_0000,
        slot_size: BOARD_SLOT,
        uf2_family: Some(0xADA5_2840),
        work_size: Some(208 << 10),
    };

    /// QEMU's `microbit` (Cortex-M0).
    pub const QEMU_M0: Self = Self {
        name: "qemu-m0",
        flash: 0,
        store: 0x4_0000,
        slot_size: 320 << 10,
        uf2_family: None,
        work_size: None,
    };

    /// QEMU's `mps2-an386` (Cortex-M4), whose flash is really RAM.
    pub const QEMU_M4: Self = Self {
        name: "qemu-m4",
        flash: 0,
        store: 0x20_0000,
        slot_size: 1 << 20,
        uf2_family: None,
        work_size: None,
    };

    /// QEMU's `mps2-an505` (Cortex-M33), whose flash is really RAM.
    pub const QEMU_M33: Self = Self {
        name: "qemu-m33",
        flash: 0x1000_0000,
        store: 0x1020_0000,
        slot_size: 1 << 20,
        uf2_family: None,
        work_size: None,
    };

    /// QEMU's `mps3-an547` (Cortex-M55), whose flash is really RAM.
    pub const QEMU_M55: Self = Self {
        name: "qemu-m55",
        flash: 0,
        store: 0x100_0000,
        slot_size: 1 << 20,
        uf2_family: None,
        work_size: None,
    };

    /// QEMU's RISC-V `virt`, whose flash is really RAM.
    pub const QEMU_RV32: Self = Self {
        name: "qemu-rv32",
        flash: 0x8000_0000,
        store: 0x8020_0000,
        slot_size: 1 << 20,
        uf2_family: None,
        work_size: None,
    };

    /// Every board above.
    pub const ALL: &[Self] = &[
        Self::PICO,
        Self::NRF52840_DK,
        Self::QEMU_M0,
        Self::QEMU_M4,
        Self::QEMU_RV32,
        Self::QEMU_M55,
        Self::PICO2,
        Self::QEMU_M33,
    ];

    /// The size of both slots together.
    pub const fn store_size(&self) -> usize {
        2 * self.slot_size as usize
    }
}
