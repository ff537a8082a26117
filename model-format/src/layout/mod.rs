//! Borrowed views of each part of the file, shared with the firmware and the trainer.
//!
//! The bytes are stable; these types are not. Each view has one check, after which its
//! accessors cannot fail.

pub mod cascade;
pub mod columns;
pub mod front_end;
pub mod head;
pub mod header;
pub mod index;
pub(crate) mod index_proof;
pub mod judge;
pub mod layer;
pub mod learnt;
pub mod markers;
pub mod names;
pub mod networks;
pub mod places;
pub mod provenance;
pub(crate) mod record;
pub mod regions;
pub mod rules;
pub mod self_test;
pub mod signal;
pub mod signature;
pub mod single_shot;
pub mod trigger;
pub mod trunk;
pub mod vote;
