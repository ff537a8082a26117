//! Messages between a PC and a device.
//!
//! The PC sends a [`Request`] and waits for its [`Reply`]; a device never speaks first. Anything
//! longer than [`MAX_DATA`] goes through the device's work buffer: [`Request::Load`] fills it,
//! [`Request::Run`] works on it, and [`Request::ReadWork`] fetches the result.
//!
//! postcard numbers variants by position, so **every enum here is only ever appended to**, and no
//! variant or struct changes. A device refuses a request that it does not know.

mod messages;
mod packet;
mod record;
mod writer;

pub use messages::{
    Access, Challenge, Job, LINK_VERSION, MAX_DATA, MAX_RECORDS, Order, Progress, Reply, Request,
    RowCost, Span, Status, Stored, pack, unlock_message,
};
#[doc(hidden)]
pub use messages::{MAX_ROW_OUTPUT, MAX_WINDOW_OUTPUT, MAX_WINDOWS, take_sample, unpack};
pub use packet::{MAX_PACKET, Packet, Receiver, encode};
pub use record::{EventKind, Record, TEXT_REQUEST, Time};
#[doc(hidden)]
pub use writer::Writer;
