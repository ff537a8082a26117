//! The device's side of the link: one loop for every board, simulated or real.
//!
//! A loaded model borrows the flash, and an update changes it, so the loop has two levels:
//!
//! ```
//! use embedded_io::{Read, ReadReady, Write};
//! use tinyvote_firmware::device::{Board, Held, Link, Poll};
//! use tinyvote_firmware::store::{MappedFlash, Store};
//!
//! fn run<P: Read + ReadReady + Write>(
//!     link: &mut Link<P>,
//!     store: &mut Store<impl MappedFlash>,
//!     work: &mut [u8],
//!     board: &mut impl Board,
//! ) -> Result<(), P::Error> {
//!     loop {
//!         let held = Held::new(store);
//!         loop {
//!             match link.poll(&held, work, board)? {
//!                 Poll::Idle => { /* the application's turn, with `held.model()` */ }
//!                 Poll::Answered => {}
//!                 Poll::Update => break,
//!             }
//!         }
//!         link.update(store, work, board)?;
//!     }
//! }
//! ```
//!
//! A PC fills and reads `work` over several requests. An application that uses the same buffer
//! should leave it alone until the link has been idle for a second or so. If it does not, checksums
//! catch it, and the PC gets an error and not a wrong answer.

mod board;
mod error;
#[doc(hidden)]
pub mod frames;
mod held;
mod jobs;
mod link;
mod lock;
mod outbox;
mod samples;
mod tuition;
mod work;

pub use board::Board;
pub use error::{Error, Secret};
pub use held::Held;
pub use link::{Link, Poll};
pub(crate) use tuition::{Teacher, Tuition};
