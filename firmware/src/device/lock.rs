//! Keeps a device's frames and model for the owner of its key.
//!
//! The owner signs a random challenge. That opens the lock for one conversation: a PC numbers its
//! requests from a random start, so whoever has the port next does not know the next number, and
//! one wrong guess shuts the lock.

use super::board::Board;
use super::error::{Error, Secret};
use crate::store::Trust;
use tinyvote_format::link::{Access, Challenge};

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Shut,
    Challenged,
    Open,
}

/// How far a PC has come in proving that it owns the key.
#[derive(Default)]
pub(super) struct Lock {
    state: State,
    /// The last that was given.
    challenge: Challenge,
    /// The number of the last request.
    sequence: u32,
}

impl Lock {
    /// Takes the number of each request as it arrives. It may repeat the last.
    pub fn heard(&mut self, sequence: u32) {
        if sequence.wrapping_sub(core::mem::replace(&mut self.sequence, sequence)) > 1 {
            self.shut();
        }
    }

    pub fn shut(&mut self) {
        self.state = State::Shut;
    }

    /// Shuts it, and gives a new challenge.
    pub fn challenge(&mut self, board: &mut impl Board) -> Result<&Challenge, Error> {
        self.shut();
        let last = self.challenge;
        // A generator that is stuck would let a recorded answer in.
        if !board.random(&mut self.challenge) || [last, [0; _], [0xFF; _]].contains(&self.challenge)
        {
            return Err(Error::NoRandom);
        }
        self.state = State::Challenged;
        Ok(&self.challenge)
    }

    /// Opens it if `signature` answers the challenge, which is spent either way.
    pub fn answer(&mut self, trust: &Trust, signature: &[u8]) -> Result<(), Error> {
        let is_challenged = core::mem::take(&mut self.state) == State::Challenged;
        if !(is_challenged && trust.is_answered(&self.challenge, signature)) {
            return Err(Error::WrongAnswer);
        }
        self.state = State::Open;
        Ok(())
    }

    /// Who may have `secret` of `board`, whose store has this `trust`.
    pub fn access(&self, secret: Secret, trust: Option<&Trust>, board: &impl Board) -> Access {
        match self.state {
            _ if board.withholds(secret) => Access::Withheld,
            _ if trust.is_none() || secret != Secret::Lessons && board.shares(secret) => {
                Access::Open
            }
            State::Open => Access::Unlocked,
            State::Shut | State::Challenged => Access::Locked,
        }
    }
}
