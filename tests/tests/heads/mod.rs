//! The heads for a number and for novelty.

pub mod lessons;
mod novelty;
mod number;
pub mod patches;

use crate::checked;
use tinyvote::data::{self, table::Labels};
use tinyvote::{Trained, testing::Random};
use tinyvote_firmware::{Classifier, Model, scratch_size, self_test};
use tinyvote_format::write;
use tinyvote_tests::{Shell, sample, shell};

/// A table of so many `rows`, whose cells `line` makes from numbers between -1 and 1.
fn table(header: &str, (rows, seed): (usize, u64), line: impl Fn([f32; 4]) -> String) -> String {
    let random = &mut Random::new(seed, "table", 0);
    let lines = (0..rows).map(|_| line([(); 4].map(|()| random.between(-1.0, 1.0))) + "\n");
    format!("{header}\n{}", String::from_iter(lines))
}

fn trained(shell: &Shell, line: &str) -> Trained {
    shell.ok(&format!("train {line} -o m.tvm"));
    Trained::load(shell.path("m.tvm")).unwrap()
}

const EACH: [&str; 4] = [
    "wine.csv --task number --label alcohol",
    "wine.csv --task number --label proline --method globoost",
    "wine.csv --task novelty --ignore cultivar",
    "wine.csv --none-of-these 0.2",
];

#[test]
fn every_core_gives_the_pcs_answers() {
    let (shell, mut devices) = (shell!(), checked::devices());
    for line in EACH {
        let trained = trained(&shell, line);
        let read = data::for_model(
            &[sample("wine.csv")],
            &Default::default(),
            &trained.inputs().unwrap(),
            Labels::Ignored,
        );
        let data = read
            .unwrap()
            .dataset
            .select(&Vec::from_iter((0..178).step_by(5)));
        let rows = Vec::from_iter(
            data.rows()
                .map(|row| Vec::from_iter(data.schema.readings(row))),
        );
        for (name, device) in &mut devices {
            device.flash(&trained, &Default::default(), &()).unwrap();
            assert_eq!(
                device
                    .classify_rows(&trained.model(), rows.clone())
                    .unwrap(),
                trained.decide(&data).unwrap(),
                "{name}: {line}"
            );
        }
    }
}

#[test]
fn a_damaged_file_is_refused_or_runs_without_a_panic() {
    let (shell, random) = (shell!(), &mut Random::new(0, "damage", 0));
    for line in EACH {
        let (trained, mut ran) = (trained(&shell, &format!("{line} --max-bytes 1200")), 0);
        assert!(trained.bytes().len() <= 1200, "{line}");
        for at in 16..trained.bytes().len() {
            let mut bytes = trained.bytes().to_vec();
            bytes[at] = random.bits() as u8;
            write::seal(&mut bytes);
            if let Ok(model) = Model::load(&bytes) {
                let scratch = &mut vec![0xA5; scratch_size(&model)];
                ran += usize::from(self_test(&model, scratch).is_err());
                let mut classifier = Classifier::new(&model, scratch).unwrap();
                assert!(model.class_name(classifier.decide().class).is_some());
                assert!([0, model.column_count()].contains(&classifier.outside().count()));
            }
        }
        assert!(ran > 50, "{line}: the self-test noticed only {ran}");
    }
}
