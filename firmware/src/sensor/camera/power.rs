//! The writes that switch each of the Mega's sensors off and on, as its maker's library has them.

const POWER: u8 = 0x02;
const POWER_MODE: u8 = 0x28;
/// The way to a register of the sensor itself: its address, then its value, high byte first.
const THROUGH: [u8; 4] = [0x0B, 0x0C, 0x0E, 0x0D];

/// Gives `set` each register and value that takes `sensor` `down`, or up again.
pub(super) fn switch<E>(
    sensor: u8,
    down: bool,
    mut set: impl FnMut(u8, u8) -> Result<(), E>,
) -> Result<(), E> {
    match sensor {
        0x81 | 0x82 => set(POWER, if down { 0x07 } else { 0x05 }),
        0x83 | 0x84 => {
            // The page and the address of the sensor's standby flag, then the flag.
            for word in [0x0028_D000, 0x002A_107E, 0x0F12_0000 | u32::from(down)] {
                let mut writes = THROUGH.into_iter().zip(u32::to_be_bytes(word));
                writes.try_for_each(|(register, value)| set(register, value))?;
            }
            Ok(())
        }
        _ => set(POWER_MODE, down.into()),
    }
}
