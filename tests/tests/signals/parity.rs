//! A stream gives the answers of its windows, on the PC and on every core.

use super::{csv, motion, pushed, put, put_motions};
use crate::checked;
use tinyvote::Trained;
use tinyvote::testing::{Random, Sections};
use tinyvote_firmware::scan::{Presence, PresenceOptions, PresenceState};
use tinyvote_firmware::{Classifier, Error, Model, scratch_size, self_test};
use tinyvote_format::layout::signal::{Channel, Feature, Measure};
use tinyvote_format::layout::{columns::FEATURE, header::tag, vote::Shape};
use tinyvote_format::write;
use tinyvote_tests::shell;

/// Any window, frame and features. Its self-test is a hash of them all.
pub fn odd_signal(seed: u64) -> Trained {
    let random = &mut Random::new(seed, "odd signal", 0);
    let (order, count) = (4 + seed % 6, 1 + random.below(3));
    let window = (1 << order) + random.below(300);
    let lengths = [window, 1 + random.below(window), 1 + random.below(200)].map(|it| it as u16);
    let channel = |_| {
        (
            "c",
            Channel {
                offset: random.bits() as i32 >> 8,
                shift: random.below(8) as u8,
                decimals: 0,
            },
        )
    };
    let channels = Vec::from_iter((0..count).map(channel));
    let features = Measure::ALL.map(|measure| {
        let most = if measure.is_band() {
            1 << (order - 1)
        } else {
            count
        };
        let first = random.below(most);
        Feature {
            measure,
            channel: random.below(count) as u8,
            first: first as u8,
            last: (first + random.below(most - first)) as u8,
        }
    });
    let mut columns = Vec::new();
    features
        .iter()
        .for_each(|_| write::numeric_column(&mut columns, FEATURE, &[(0.0, 0), (9e4, 254)]));
    Sections::default()
        .with(
            tag::NAMES,
            write::names("", ["a", "b"], features.map(|_| "")),
        )
        .with(tag::COLUMNS, columns)
        .with(tag::VOTE, write::Vote::default().to_bytes(Shape::default()))
        .with(
            tag::SIGNAL,
            write::signal((0.0, lengths, order as u8), &channels, &features, None),
        )
        .finish()
        .unwrap()
}

/// A device takes a model only if its self-test is the PC's.
#[test]
fn every_core_measures_what_the_pc_does() {
    let models = Vec::from_iter((0..18).map(odd_signal));
    for (name, mut device) in checked::devices() {
        for (seed, trained) in models.iter().enumerate() {
            let flashed = device.flash(trained, &Default::default(), &());
            assert!(flashed.is_ok(), "{name}, seed {seed}: {flashed:?}");
        }
    }
}

#[test]
fn a_damaged_signal_is_refused_or_fails_its_self_test_without_a_panic() {
    let trained = odd_signal(1);
    let tinyvote_format::Body::Classifier(front_end) = *trained.model().body() else {
        panic!("it is a classifier")
    };
    let tinyvote_format::layout::front_end::FrontEnd::Signal { section, .. } = front_end else {
        panic!("it is a signal")
    };
    let start = section.as_ptr().addr() - trained.bytes().as_ptr().addr();
    let (mut refused, mut failed) = (0, 0);
    for (at, bit) in (start..start + section.len()).flat_map(|at| (0..8).map(move |bit| (at, bit)))
    {
        let mut bytes = trained.bytes().to_vec();
        bytes[at] ^= 1 << bit;
        write::seal(&mut bytes);
        match Model::load(&bytes) {
            Ok(model) => {
                failed +=
                    usize::from(self_test(&model, &mut vec![0; scratch_size(&model)]).is_err())
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100 && failed > 50, "{refused} {failed}");
}

#[test]
fn samples_one_by_one_give_the_answers_of_predict_on_every_core() {
    let shell = shell!();
    put_motions(&shell, "train", &[5, 9, 20]);
    shell.ok("train train --window 75 --hop 20 --max-bytes 6K -o m.tvm");
    let trained = Trained::load(shell.path("m.tvm")).unwrap();
    let samples = [motion(5, 300, 7), motion(20, 301, 8)].concat();
    put(&shell, "both.csv", csv(&samples));
    let decisions = pushed(&trained, &samples);
    assert_eq!(decisions.len(), (601 - 75) / 20 + 1);
    let line = |(at, said): (usize, &tinyvote_firmware::Decision)| {
        format!(
            "{},{},both.csv,{}\n",
            trained.model().class_name(said.class).unwrap(),
            said.score,
            20 * at
        )
    };
    let expected = "class,score,file,sample\n".to_owned()
        + &String::from_iter(decisions.iter().enumerate().map(line));
    assert_eq!(shell.ok("predict m.tvm both.csv --windows"), expected);
    for device in ["sim", "qemu:m0", "qemu:m4", "qemu:m55", "qemu:rv32"] {
        assert_eq!(
            shell.ok(&format!(
                "predict m.tvm both.csv --windows --device {device}"
            )),
            expected
        );
    }

    let mut presence = Presence::new(PresenceOptions::default()).unwrap();
    let states = decisions.iter().map(|said| {
        presence.scanned(said.class.0 == 2);
        presence.state()
    });
    let mut states = Vec::from_iter(states);
    states.dedup();
    assert_eq!(states, [PresenceState::Absent, PresenceState::Present]);
}

#[test]
fn a_wrong_call_is_refused_and_a_restart_forgets_the_window() {
    let trained = odd_signal(0);
    let model = trained.model();
    let tinyvote_firmware::Kind::Signal {
        channels, window, ..
    } = model.kind()
    else {
        panic!("it is a signal")
    };
    let scratch = &mut vec![0; scratch_size(&model)];
    let mut classifier = Classifier::new(&model, scratch).unwrap();
    assert_eq!(
        classifier.push(&[0; 9]),
        Err(Error::Readings {
            have: 9,
            need: channels.into()
        })
    );
    assert_eq!(
        classifier.classify_floats(&[0.0; 12]),
        Err(Error::WrongModel)
    );
    let sample = vec![1u8; channels.into()];
    classifier.push(&sample).unwrap();
    classifier.restart();
    assert_eq!(
        (1..).find(|_| classifier.push(&sample).unwrap().is_some()),
        Some(window)
    );
}
