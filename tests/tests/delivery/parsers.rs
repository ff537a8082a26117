//! Seeded property tests of what the store and the link read, with checksums made right so that the
//! code behind them is reached.

use super::link::{TestBoard, drain, packet};
use super::models::small;
use super::store::{boot, update};
use super::strict_flash::StrictFlash;
use proptest::prelude::*;
use proptest::{collection::vec, sample::Index, test_runner::RngSeed};
use std::io::Write;
use tinyvote::deliver::Simulator;
use tinyvote_firmware::device::Error;
use tinyvote_firmware::store::RECORD_AREA;
use tinyvote_format::link::{self, Job, Receiver, Reply, Request, Span};
use tinyvote_format::{Reading, write};

/// Bytes that postcard writes as they are.
struct Raw(Vec<u8>);

impl serde::Serialize for Raw {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeTuple;
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|b| tuple.serialize_element(b))?;
        tuple.end()
    }
}

fn two_models() -> StrictFlash<4, 1024> {
    let mut flash = StrictFlash::new();
    for seed in 0..2 {
        update(&mut boot(&mut flash), small(seed).bytes()).unwrap();
    }
    flash
}

fn replies(bytes: Vec<u8>) -> Vec<u32> {
    let mut receiver = Receiver::default();
    let sequence = |byte| {
        receiver.push(byte);
        let packet = receiver.packet()?;
        packet.message::<Result<Reply, Error>>().unwrap().ok();
        Some(packet.sequence)
    };
    bytes.into_iter().filter_map(sequence).collect()
}

/// Mostly small numbers, which are the tags, lengths and offsets that parse.
fn likely_byte() -> impl Strategy<Value = u8> {
    prop_oneof![4 => 0..4_u8, 1 => any::<u8>(), 1 => Just(0xFF)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_packet_arrives_whatever_noise_came_before(
        noise in vec(any::<u8>(), 0..400),
        bytes in vec(likely_byte(), 0..=link::MAX_DATA),
        (sequence, offset) in any::<(u32, u32)>(),
    ) {
        let request = Request::Load { offset, bytes: &bytes };
        let mut receiver = Receiver::default();
        for byte in noise.into_iter().chain(packet(sequence, &request)) {
            receiver.push(byte);
        }
        let packet = receiver.packet().unwrap();
        prop_assert_eq!((packet.sequence, packet.message()), (sequence, Some(request)));
    }

    #[test]
    fn a_changed_byte_never_passes(
        bytes in vec(likely_byte(), 0..=link::MAX_DATA),
        at: Index,
        change in 1..=255_u8,
    ) {
        let mut sent = packet(5, &Request::Load { offset: 0, bytes: &bytes });
        let inner = 1..sent.len() - 1;
        *at.get_mut(&mut sent[inner]) ^= change;
        let mut receiver = Receiver::default();
        prop_assert!(!sent.into_iter().any(|byte| receiver.push(byte)));
    }

    #[test]
    fn every_sound_packet_gets_one_reply(
        bodies in vec((0..14_u8, vec(likely_byte(), 0..6)), 1..40),
    ) {
        let mut device = Simulator::new(boot(two_models()), 2048, TestBoard::default());
        for (sequence, (tag, rest)) in (0..).zip(bodies) {
            device.write_all(&packet(sequence, &Raw([vec![tag], rest].concat()))).unwrap();
            prop_assert_eq!(replies(drain(&mut device)), [sequence]);
        }
    }

    #[test]
    fn every_job_answers_any_input(
        bytes in vec(likely_byte(), 0..=link::MAX_DATA),
        work in 0..600_usize,
    ) {
        let mut device = Simulator::new(boot(two_models()), work, TestBoard::default());
        let (model_id, input) = (small(1).model().id(), Span::of(&bytes));
        for job in [Job::ClassifyRows, Job::BenchRows, Job::ClassifyFrame, Job::Detect, Job::BenchStill, Job::BenchBytes, Job::DetectTilted] {
            device.write_all(&packet(1, &Request::Load { offset: 0, bytes: &bytes })).unwrap();
            device.write_all(&packet(2, &Request::Run { model_id, input, job })).unwrap();
            prop_assert_eq!(replies(drain(&mut device)), [1, 2]);
        }
    }

    #[test]
    fn a_store_with_one_forged_slot_boots_and_takes_an_update(
        in_record in vec((4..16_usize, likely_byte()), 0..3),
        in_model in vec((any::<Index>(), likely_byte()), 0..3),
        slot in 0..2_usize,
    ) {
        let mut flash = two_models();
        let (record, rest) = flash.bytes[slot * 2048..].split_at_mut(RECORD_AREA);
        let file = &mut rest[..small(slot as u64).bytes().len()];
        for (at, byte) in in_model {
            *at.get_mut(file) = byte;
        }
        write::seal(file);
        record[12..16].copy_from_slice(&file[tinyvote_format::layout::header::CHECKSUM]);
        for (at, byte) in in_record {
            record[at] = byte;
        }
        let crc = Span::of(&record[..16]).crc;
        record[16..20].copy_from_slice(&crc.to_le_bytes());

        let mut store = boot(&mut flash);
        prop_assert!(store.model().is_some());
        let new = small(2);
        update(&mut store, new.bytes()).unwrap();
        let store = boot(&mut flash);
        prop_assert_eq!(store.model_bytes(), Some(new.bytes()));
    }

    #[test]
    fn packing_keeps_a_reading(bits: u32, index: u16) {
        let number = f32::from_bits(bits);
        let expected = if number.is_nan() { Reading::Missing } else { Reading::Number(number) };
        prop_assert_eq!(link::unpack(link::pack(Reading::Number(number))), expected);
        let category = Reading::Category(index);
        prop_assert_eq!(link::unpack(link::pack(category)), category);
    }
}
