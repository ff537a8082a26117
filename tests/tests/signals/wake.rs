//! Wake words: from clips to a streaming model, which every core runs as the PC does.

use super::{pushed, put, tone, wav};
use std::{fs, process::Command};
use tinyvote::Trained;
use tinyvote_firmware::{Classifier, Kind, Model, scratch_size, self_test};
use tinyvote_format::{Body, layout::front_end::FrontEnd, write};
use tinyvote_tests::{Shell, root, shell};

fn frozen() -> Trained {
    Trained::load(root().join("tests/frozen/v1-added/wake.tvm")).unwrap()
}

/// Sound whose pitch and volume jump every tenth of a second.
fn warble(length: usize, seed: usize) -> Vec<i32> {
    let note = |at: usize| {
        let (pitch, size) = ((at + seed) * 7 % 23, (at * at + seed) % 11);
        tone(
            0.02 + 0.015 * pitch as f64,
            300.0 + 900.0 * size as f64,
            800,
            at,
        )
    };
    (0..).flat_map(note).take(length).collect()
}

/// Clips of a rising tone, and half a minute of other sound.
fn put_sounds(shell: &Shell, rate: u32) {
    for take in 0..12 {
        let notes = [0.0, 0.0, 0.05, 0.05, 0.1, 0.1, 0.2, 0.0]
            .map(|it| tone(it, 3e4 * it, rate as usize / 8, take));
        put(
            shell,
            &format!("train/up/{take}.wav"),
            wav(&notes.concat(), (rate, 1), 16),
        );
    }
    put(
        shell,
        "train/rest/a.wav",
        wav(&warble(31 * rate as usize, 0), (rate, 1), 16),
    );
}

#[test]
fn a_trained_word_wakes_in_a_stream_and_other_words_do_not() {
    let shell = shell!();
    let mut python = Command::new("python3");
    python
        .arg(root().join("tools/make_speech.py"))
        .arg(shell.path(""));
    assert!(python.status().unwrap().success());
    let said = shell.ok("train train --wake aiu --epochs 250 --max-bytes 8K -o m.tvm");
    assert!(
        said.contains("held out: ") && shell.read("m.tvm").len() <= 8 << 10,
        "{said}"
    );
    let figures = shell.json("eval m.tvm test");
    assert!(
        figures["labelled_events"] == 12 && figures["missed_pct"] == 0.0,
        "{figures}"
    );
    assert!(
        figures["false_events_an_hour"] == 0.0 && figures["repeated_events"] == 0,
        "{figures}"
    );
    assert!(
        (0.3..0.9).contains(&figures["delay_seconds"].as_f64().unwrap()),
        "{figures}"
    );
    assert_eq!(
        shell
            .ok("events m.tvm test/room.wav")
            .matches("start")
            .count(),
        12
    );

    // A clip is shorter than the window, and the other folder's name is no class.
    let clips = shell.json("eval m.tvm train");
    assert!(clips["rows"] == 41 && clips["wrong"] == 0, "{clips}");
}

#[test]
fn slices_give_what_each_whole_window_does_at_any_hop_and_on_every_core() {
    let (shell, trained, sound) = (shell!(), frozen(), warble(26_000, 1));
    let samples = sound.as_chunks::<1>().0;
    let Kind::Signal {
        window, hop: 320, ..
    } = trained.model().kind()
    else {
        panic!("it answers every 40 ms")
    };
    let (decisions, window) = (pushed(&trained, samples), usize::from(window));
    assert_eq!(decisions.len(), (sound.len() - window) / 320 + 1);
    let model = trained.model();
    let scratch = &mut vec![0; scratch_size(&model)];
    let mut classifier = Classifier::new(&model, scratch).unwrap();
    for (at, decision) in decisions.iter().enumerate() {
        classifier.restart();
        let own = samples[320 * at..][..window + 100].iter();
        assert_eq!(
            Vec::from_iter(own.filter_map(|it| classifier.push(it).unwrap())),
            [*decision]
        );
    }

    shell.write("m.tvm", trained.bytes());
    shell.write("a.wav", wav(&sound, (8000, 1), 16));
    shell.fails(
        "configure m.tvm --hop 500 -o m.tvm",
        "a multiple of 320 samples",
    );
    shell.ok("configure m.tvm --smooth 4 -o smooth.tvm");
    shell.ok("configure smooth.tvm --hop 640 -o smooth.tvm");
    assert_eq!(shell.json("inspect smooth.tvm")["trigger"]["smooth"], 2);
    shell.ok("configure m.tvm --hop 960 -o m.tvm");
    let thirds = Vec::from_iter(decisions.iter().copied().step_by(3));
    assert_eq!(
        pushed(&Trained::load(shell.path("m.tvm")).unwrap(), samples),
        thirds
    );
    let line = |(at, said): (usize, &tinyvote_firmware::Decision)| {
        format!(
            "{},{},a.wav,{}\n",
            model.class_name(said.class).unwrap(),
            said.score,
            960 * at
        )
    };
    let expected = "class,score,file,sample\n".to_owned()
        + &String::from_iter(thirds.iter().enumerate().map(line));
    for core in ["", "m0", "m4", "m55", "rv32"] {
        let device = if core.is_empty() {
            ""
        } else {
            "--device qemu:"
        };
        assert_eq!(
            shell.ok(&format!("predict m.tvm a.wav --windows {device}{core}")),
            expected,
            "{core}"
        );
    }
}

#[test]
fn the_default_network_keeps_to_its_flash_ram_and_cycles_on_any_threads() {
    let shell = shell!();
    put_sounds(&shell, 16_000);
    let line = "train train --wake up --epochs 1 -o";
    let summary = shell.json(&format!("{line} m.tvm"));
    let bytes = |name: &str| summary[name].as_u64().unwrap();
    assert!(
        bytes("model_bytes") <= 64 << 10 && bytes("scratch_bytes") <= 24 << 10,
        "{summary}"
    );
    let mut alone = shell.command(line.split(' ').chain(["again.tvm"]));
    assert!(
        alone
            .env("RAYON_NUM_THREADS", "1")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(shell.read("again.tvm") == shell.read("m.tvm"));

    let cost = shell.json("bench m.tvm train/up/0.wav --device qemu:m4");
    let cycles = cost["cycles_a_second"].as_f64().unwrap();
    assert!((3e6..15e6).contains(&cycles), "{cost}");
    let estimate = 25.0
        * shell.json("inspect m.tvm")["estimated_cycles"]["m4"]
            .as_f64()
            .unwrap();
    assert!((estimate / cycles - 1.0).abs() < 0.2, "{estimate} {cycles}");
}

#[test]
fn what_a_wake_word_cannot_be_learnt_from_is_refused() {
    let shell = shell!();
    put_sounds(&shell, 8000);
    let fails = |more: &str, expected| shell.fails(&format!("train {more} -o m.tvm"), expected);
    fails("train --wake down", "the classes are rest, up");
    fails(
        "train --wake up --window 4000",
        "--window is only for other models",
    );
    fails(
        "train --wake up --false-events 0",
        "a number an hour above 0",
    );
    fails("train --wake up --max-bytes 1K", "nothing fits");
    fails("wine.csv --wake cultivar_1", "sound of one channel");
    fs::remove_file(shell.path("train/rest/a.wav")).unwrap();
    fails("train --wake up", "found 12 and 0");
}

#[test]
fn a_damaged_pace_or_layer_is_refused_or_fails_its_self_test_without_a_panic() {
    let trained = frozen();
    let Body::Classifier(front_end @ FrontEnd::Signal { section, .. }) = *trained.model().body()
    else {
        panic!("it is a signal")
    };
    let place = |part: &[u8]| part.as_ptr().addr() - trained.bytes().as_ptr().addr();
    let slices = place(section) + section.len() - "sound".len() - 5;
    let second = place(front_end.trunk().unwrap().layers) + 66;
    let mut caught = 0;
    for at in (slices..slices + 4).chain(second..second + 54) {
        let mut bytes = trained.bytes().to_vec();
        bytes[at] ^= 1;
        write::seal(&mut bytes);
        let passes =
            |model: Model<'_>| self_test(&model, &mut vec![0; scratch_size(&model)]).is_ok();
        caught += usize::from(!Model::load(&bytes).is_ok_and(passes));
    }
    // A convolution does not read the 12 bytes of its other input.
    assert!(caught >= 40, "{caught}");
}
