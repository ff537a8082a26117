//! Trunks give the naive reference's values, in any slices and on every core.

use super::{GRAPHS, SAMPLES, imported};
use crate::checked;
use tinyvote::testing::Random;
use tinyvote::testing::graph::{Graph, Wanted, rescale};
use tinyvote_firmware::{Classifier, Error, Input, Model, Reading, Step, scratch_size, self_test};
use tinyvote_format::layout::layer::{Axis, Op, Size};
use tinyvote_format::layout::trunk::Scale;
use tinyvote_format::write::{self, trunk::Filter};
use tinyvote_tests::odd_trunks::{OddTrunk, headless, odd_trunk};

#[test]
fn every_layer_gives_the_references_values() {
    for seed in 0..300 {
        let OddTrunk {
            trained, layers, ..
        } = odd_trunk(seed);
        let model = trained.model();
        let scratch = &mut vec![0xA5; 1 + scratch_size(&model)][1..];
        let mut classifier = Classifier::new(&model, scratch).unwrap();
        let mut traced = vec![Vec::<i8>::new(); layers.len()];
        let decision = classifier.classify_traced(Input::Tensor(&layers[0]), |step| {
            if let Step::Layer { layer, row, values } = step {
                assert_eq!(traced[layer].len(), row * values.len());
                traced[layer].extend(values);
            }
        });
        assert!(traced == layers, "seed {seed}");
        let outputs = classifier.outputs();
        assert_eq!(outputs, layers[layers.len() - 1]);
        if outputs.len() > 1 {
            let best = outputs.iter().position(|v| Some(v) == outputs.iter().max());
            assert_eq!(Some(decision.unwrap().class.0.into()), best);
        }
    }
}

#[test]
fn pruning_drops_channels_and_changes_no_output() {
    let mut smaller = 0;
    for seed in 0..300 {
        let odd = odd_trunk(seed);
        let model = odd.pruned.model();
        let scratch = &mut vec![0xA5; scratch_size(&model)];
        let mut classifier = Classifier::new(&model, scratch).unwrap();
        classifier.classify_tensor(&odd.layers[0]).unwrap();
        assert_eq!(
            classifier.outputs(),
            odd.layers.last().unwrap(),
            "seed {seed}"
        );
        smaller += usize::from(odd.pruned.bytes().len() < odd.trained.bytes().len());
    }
    assert!(smaller > 30, "{smaller}");
}

#[test]
fn a_constant_channel_stays_only_where_padding_differs_from_it() {
    let side = |channels| Size {
        width: 3,
        height: 3,
        channels,
    };
    let scale = Scale { step: 1.0, zero: 0 };
    let filter = |weights: Vec<i8>, bias| Filter {
        weights,
        bias,
        rescale: rescale(0.25),
    };
    for (taps, kept) in [(1, 1), (3, 2)] {
        let mut graph = Graph::new(side(1), scale, &[]);
        let makers = [filter(vec![4], 0), filter(vec![0], 0), filter(vec![0], 28)];
        let made = graph.convolve(Op::Conv, graph.input, Wanted::new(side(3), scale), &makers);
        let axis = Axis {
            size: taps,
            padding: taps / 2,
            ..Axis::default()
        };
        let wanted = Wanted {
            window: [axis; 2],
            ..Wanted::new(side(1), scale)
        };
        let sum = graph.convolve(
            Op::Conv,
            made,
            wanted,
            &[filter(vec![4; 3 * taps * taps], 0)],
        );
        graph.prune(&[sum]);
        let trained = headless(&graph, sum);
        let model = trained.model();
        let scratch = &mut vec![0; scratch_size(&model)];
        let (mut classifier, mut channels) = (Classifier::new(&model, scratch).unwrap(), 0);
        let traced = classifier.classify_traced(Input::Tensor(&[1; 9]), |step| {
            if let Step::Layer {
                layer: 1, values, ..
            } = step
            {
                channels = values.len() / 3;
            }
        });
        assert!(traced.is_ok() && channels == kept, "{channels}");
        let expected = [[8; 9], [32, 48, 32, 48, 72, 48, 32, 48, 32]][taps / 2];
        assert_eq!(classifier.outputs(), expected);
    }
}

/// A device takes a model only if its self-test, a hash of every value of every layer, is the PC's.
#[test]
fn every_core_gives_the_pcs_values() {
    let odd = (0..80).map(|seed| odd_trunk(seed).trained);
    let models = Vec::from_iter(odd.chain(SAMPLES.map(imported)).chain(GRAPHS.map(imported)));
    for (name, mut device) in checked::devices() {
        for (index, trained) in models.iter().enumerate() {
            let flashed = device.flash(trained, &Default::default(), &());
            assert!(flashed.is_ok(), "{name}, model {index}: {flashed:?}");
        }
    }
}

#[test]
fn the_self_test_hears_of_a_changed_weight() {
    let trained = imported("classic");
    let tinyvote_format::Body::Classifier(front_end) = *trained.model().body() else {
        panic!("it is a classifier");
    };
    let weights = front_end.trunk().unwrap().layer(1).unwrap().filters().1;
    let mut bytes = trained.bytes().to_vec();
    bytes[weights.as_ptr().addr() - trained.bytes().as_ptr().addr()] ^= 4;
    write::seal(&mut bytes);
    let tested = self_test(&Model::load(&bytes).unwrap(), &mut [0; 4096]);
    assert_eq!(tested, Err(Error::SelfTest { vector: 0 }));
}

#[test]
fn slices_give_the_whole_answer_and_a_whole_call_forgets_them() {
    let trained = imported("mobile");
    let (model, random) = (trained.model(), &mut Random::new(0, "slices", 0));
    let [first, second] =
        [(); 2].map(|()| Vec::from_iter((0..18 * 22 * 3).map(|_| random.bits() as i8)));
    let scratch = &mut vec![0; scratch_size(&model)];
    let mut classifier = Classifier::new(&model, scratch).unwrap();
    let whole = (
        classifier.classify_tensor(&first).unwrap(),
        classifier.outputs().to_vec(),
    );
    let mut counts = Vec::new();
    for budget in [0, 5000, u32::MAX] {
        let mut slices = (1..).map(|count| {
            (
                count,
                classifier.advance(Input::Tensor(&first), budget).unwrap(),
            )
        });
        let (count, decision) = slices.find(|slice| slice.1.is_some()).unwrap();
        assert_eq!((decision.unwrap(), classifier.outputs().to_vec()), whole);
        counts.push(count);
    }
    assert!(
        counts[0] > 100 && (10..50).contains(&counts[1]) && counts[2] == 1,
        "{counts:?}"
    );
    assert_eq!(classifier.advance(Input::Tensor(&second), 30_000), Ok(None));
    assert_eq!(classifier.classify_tensor(&first), Ok(whole.0));
}

#[test]
fn the_scratch_is_exact_and_other_inputs_are_refused() {
    let trained = imported("dense");
    let (model, need) = (trained.model(), scratch_size(&trained.model()) as u32);
    let scratch = &mut vec![0; need as usize];
    let short = Classifier::new(&model, &mut scratch[1..]).err();
    assert_eq!(
        short,
        Some(Error::Scratch {
            have: need - 1,
            need
        })
    );
    let mut classifier = Classifier::new(&model, scratch).unwrap();
    assert_eq!(
        classifier.classify_tensor(&[0; 12]),
        Err(Error::Tensor { have: 12, need: 13 })
    );
    assert_eq!(
        classifier.classify(&[Reading::Number(0.0); 13]),
        Err(Error::WrongModel)
    );
    assert_eq!(classifier.classify_bytes(&[0; 13]), Err(Error::WrongModel));
}

/// The firmware's checks are on, so a broken invariant or an overflow would be a panic.
#[test]
fn a_forged_trunk_is_refused_or_runs() {
    let mut models = Vec::from_iter(SAMPLES.into_iter().chain(["planes"]).map(imported));
    let frozen =
        |name| tinyvote_tests::root().join(format!("tests/frozen/v1-added/imported-{name}.tvm"));
    models.extend(["grid", "anchors"].map(|name| tinyvote::Trained::load(frozen(name)).unwrap()));
    let random = &mut Random::new(0, "forged", 0);
    let mut loaded = 0;
    for round in 0..6000 {
        let mut bytes = models[round % models.len()].bytes().to_vec();
        for _ in 0..1 + random.below(3) {
            // The layers' records lie near the start.
            let at = 16
                + random
                    .below((bytes.len() - 16).min([1400, usize::MAX][round / models.len() % 2]));
            bytes[at] =
                [0, 1, 0xFF, bytes[at].wrapping_add(1), random.bits() as u8][random.below(5)];
        }
        write::seal(&mut bytes);
        if let Ok(model) = Model::load(&bytes) {
            let tested = self_test(&model, &mut vec![0; scratch_size(&model)]);
            assert!(matches!(tested, Ok(()) | Err(Error::SelfTest { .. })));
            loaded += 1;
        }
    }
    assert!((1000..5900).contains(&loaded), "{loaded}");
}
