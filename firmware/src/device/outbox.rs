//! The last reply, and the request that it answers.

use super::error::Error;
use crate::events::Queue;
use tinyvote_format::link::{self, MAX_PACKET, MAX_RECORDS, Packet, Reply, Span};
use tinyvote_format::{Model, proved::Proved};

/// What tells a repeated request from a new one.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct RequestId {
    pub sequence: u32,
    pub crc: u32,
}

impl RequestId {
    pub fn of(packet: &Packet<'_>) -> Self {
        Self {
            sequence: packet.sequence,
            crc: packet.crc,
        }
    }
}

/// The last reply, kept so that a repeated request is answered again and not carried out again.
pub(super) struct Outbox {
    pub packet: [u8; MAX_PACKET],
    pub length: usize,
    /// The request that it answers.
    pub request: Option<RequestId>,
    pub refused: u32,
}

impl Outbox {
    #[inline(never)]
    pub fn put(&mut self, request: RequestId, reply: &Result<Reply, Error>) {
        self.refused = self.refused.saturating_add(reply.is_err().into());
        self.length = link::encode(request.sequence, reply, &mut self.packet).proved();
        self.request = Some(request);
    }

    #[inline(never)]
    pub fn put_events(
        &mut self,
        request: RequestId,
        queue: &mut Queue,
        model: Option<&Model<'_>>,
        [run, received]: [u32; 2],
    ) {
        let (run, mut bytes) = (
            queue.acknowledge(run, received, request.sequence),
            [0; MAX_RECORDS],
        );
        let (length, next) = queue.write(model, &mut bytes);
        let records = bytes.get(..length).proved();
        self.put(request, &Ok(Reply::Events { run, next, records }));
    }

    #[inline(never)]
    pub fn put_output(&mut self, request: RequestId, output: Result<(u32, Span), Error>) {
        let reply = output.map(|(offset, span)| Reply::Output { offset, span });
        self.put(request, &reply);
    }
}
