//! The library does what the command does, with errors that can be matched and name no flag.

use std::fs;
use tinyvote::data::{self, table::Labels};
use tinyvote::deliver::{self, Connection, Target, export};
use tinyvote::error::{DeviceFault, ExportFault, ModelFault, OptionFault, TrainFault};
use tinyvote::model::{self, Pc};
use tinyvote::train::classification::{Method, Rules};
use tinyvote::{Error, Trained, measure, train};
use tinyvote_tests::{root, sample, shell};
use walkdir::WalkDir;

fn wine() -> data::Examples {
    data::for_training(&sample("wine.csv"), &Default::default(), None).unwrap()
}

fn with_rules(rules: Rules) -> train::Options {
    let mut options = train::Options::default();
    options.task = Some(train::Task::Classification(Method::Globoost(rules).into()));
    options
}

fn rules() -> train::Options {
    with_rules(Rules::default())
}

fn tally(evaluation: measure::Evaluation) -> measure::Tally {
    let measure::Metrics::Classification(metrics) = evaluation.metrics else {
        panic!("these are classes");
    };
    metrics.tally
}

#[test]
fn each_call_gives_what_its_command_gives() -> Result<(), Error> {
    let shell = shell!();
    let model = train::fit(&wine(), &rules(), &())?.model;
    shell.ok("train wine.csv --method globoost -o m.tvm");
    assert_eq!(model.bytes(), shell.read("m.tvm"));

    let validated = train::cross_validate(&wine(), &train::Folds::Stratified(3), &rules(), &())?;
    let figures = shell.json("cv wine.csv --method globoost --folds 3");
    assert_eq!(figures["wrong"], tally(validated.evaluation).wrong);

    let (paths, inputs) = ([sample("wine.csv")], model.inputs()?);
    let examples = data::for_model(&paths, &Default::default(), &inputs, Labels::Required)?;
    let mut device = Connection::open(&Target::Sim(None), &Default::default())?;
    device.flash(&model, &Default::default(), &())?;
    let evaluation = measure::evaluate(&model, &examples, &mut device, &())?;
    let figures = shell.json("eval m.tvm wine.csv");
    assert_eq!(
        figures["confusion"],
        serde_json::json!(tally(evaluation).confusion)
    );

    let options = export::Options::new(export::Format::C);
    export::write(&model, &options, &shell.path("library.h"))?;
    shell.ok("export m.tvm --format c -o command.h");
    assert_eq!(shell.read("library.h"), shell.read("command.h"));
    Ok(())
}

#[test]
fn errors_are_matched_by_their_cause() {
    let (shell, face) = (shell!(), Trained::load("face").unwrap());
    let fit = |change: fn(&mut train::Options)| {
        let mut options = rules();
        change(&mut options);
        train::fit(&wine(), &options, &()).unwrap_err()
    };
    assert!(matches!(
        fit(|options| options.max_bytes = Some(100)),
        Error::Train(TrainFault::TooSmall {
            smallest: 101..,
            ..
        })
    ));
    assert!(matches!(
        fit(|options| {
            let mut rules = Rules::default();
            rules.rounds = Some(0);
            *options = with_rules(rules);
        }),
        Error::Options(OptionFault::Invalid {
            option: "rounds",
            ..
        })
    ));
    assert!(matches!(
        measure::evaluate(&face, &wine(), &mut Pc, &()),
        Err(Error::Model(ModelFault::OtherInputs))
    ));
    let hex = export::Options::new(export::Format::Hex);
    assert!(matches!(
        export::write(&face, &hex, &shell.path("m.hex")),
        Err(Error::Export(ExportFault::NoAddress))
    ));
    let table = Target::Sim(Some(shell.path("wine.csv")));
    assert!(matches!(
        Connection::open(&table, &deliver::Options::default()),
        Err(Error::Device(DeviceFault::NotAStore(_)))
    ));
}

#[test]
fn a_detector_finds_the_commands_boxes() -> Result<(), Error> {
    let (face, photo) = (Trained::load("face")?, sample("astronaut.jpg"));
    let scanned = model::detect(&face, &photo, &Default::default(), &mut Pc)?;
    let boxes = scanned.found.boxes;
    let shell = shell!();
    fs::copy(photo, shell.path("photo.jpg")).unwrap();
    assert_eq!(
        shell.ok("detect face photo.jpg").lines().count(),
        1 + boxes.len()
    );
    assert!(!boxes.is_empty());
    Ok(())
}

#[test]
fn only_the_command_names_flags() {
    let commands = tinyvote::command();
    let arguments = commands.get_subcommands().flat_map(|c| c.get_arguments());
    let flags = Vec::from_iter(arguments.filter_map(|a| Some(format!("--{}", a.get_long()?))));
    // These give other programs their arguments, or show the command that repeats an experiment.
    let left_out = ["cli", "tests", "qemu.rs", "probe.rs", "reproduce"];
    let mut faults = Vec::new();
    for name in ["model-format", "firmware", "host-trainer"] {
        let entries = WalkDir::new(root().join(name).join("src")).into_iter();
        let entries = entries.filter_entry(|e| left_out.iter().all(|&name| e.file_name() != name));
        for path in entries.map(|entry| entry.unwrap().into_path()) {
            let source = fs::read_to_string(&path).unwrap_or_default();
            let code = String::from_iter(source.lines().filter(|l| !l.trim().starts_with("//")));
            let named = flags.iter().filter(|flag| code.contains(*flag));
            faults.extend(named.map(|flag| format!("{}: {flag}", path.display())));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
