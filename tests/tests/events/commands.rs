//! `configure`, `track` and `events`, on the PC and on each core.

use super::{at_the_door, door_frames};
use serde_json::Value;
use std::collections::BTreeSet;
use tinyvote_tests::{root, shell};

fn parsed(lines: &str) -> Vec<Value> {
    (lines.lines().map(|it| serde_json::from_str(it).unwrap())).collect()
}

#[test]
fn one_goes_in_and_one_comes_out_on_the_pc_and_on_each_core() {
    let shell = at_the_door();
    let printed = shell.ok("events door.tvm door --fps 5");
    let events = parsed(&printed);
    let word = |it: &Value| {
        it.get("direction")
            .unwrap_or(&it["event"])
            .as_str()
            .unwrap()
            .to_owned()
    };
    let words = Vec::from_iter(events.iter().map(word)).join(" ");
    assert_eq!(words, "start forward enter exit back end");
    assert!(events.is_sorted_by_key(|it| it["seconds"].as_f64()));
    for device in ["sim", "qemu:m0", "qemu:m4", "qemu:rv32"] {
        let line = format!("events door.tvm door --fps 5 --device {device}");
        assert_eq!(shell.ok(&line), printed, "{device}");
    }
    let frames = door_frames()
        .into_iter()
        .map(|it| [b"FRAME\n".to_vec(), it].concat());
    let header = b"YUV4MPEG2 W160 H120 F5:1 Cmono\n".to_vec();
    shell.write("door.y4m", [header, frames.flatten().collect()].concat());
    assert_eq!(shell.ok("events door.tvm door.y4m"), printed);
}

#[test]
fn a_simulator_with_a_key_plays_its_replay_without_the_secret() {
    let shell = at_the_door();
    shell.ok("keygen -o key");
    shell.ok("sign door.tvm --key key --release 1 -o signed.tvm");
    let locked = "--device sim:store.bin --public-key key.pub --replay door";
    shell.ok(&format!("flash signed.tvm {locked}"));
    shell.fails(&format!("device snapshot -o a.png {locked}"), "locked");
    let printed = shell.ok(&format!("events --fps 5 {locked}"));
    assert_eq!(printed, shell.ok("events door.tvm door --fps 5"));
}

#[test]
fn skipping_the_still_parts_scans_less_and_counts_the_same() {
    let shell = at_the_door();
    shell.ok("configure door.tvm --skip-still no -o whole.tvm");
    let [skipping, whole] = ["door", "whole"].map(|name| {
        let cost = shell.json(&format!("bench {name}.tvm door --fps 5 --device qemu:rv32"));
        assert_eq!(cost["frames"], 28);
        let counts = shell.notes(&format!("events {name}.tvm door --fps 5"));
        (cost["mean_instructions"].as_f64().unwrap(), counts)
    });
    assert_eq!(
        skipping.1,
        "door: 1 forward, 1 back\nhall: 0 inside, 1 in, 1 out\n"
    );
    assert_eq!(skipping.1, whole.1);
    assert!(skipping.0 < 0.7 * whole.0, "{skipping:?} {whole:?}");
}

#[test]
fn track_prints_motchallenges_text_and_draws_each_frame() {
    let shell = at_the_door();
    let printed = shell.ok("track door.tvm door --fps 5 --draw drawn");
    let numbers = |line: &str| Vec::from_iter(line.split(',').map(|it| it.parse::<f32>().unwrap()));
    let rows = Vec::from_iter(printed.lines().map(numbers));
    assert!(
        rows.len() > 15 && rows.is_sorted_by_key(|row| row[0]),
        "{printed}"
    );
    assert!(
        rows.iter()
            .all(|it| (0.5..=1.0).contains(&it[6]) && it[7..] == [-1.0; 3])
    );
    assert_eq!(
        BTreeSet::from_iter(rows.iter().map(|row| row[1] as u32)).len(),
        1
    );
    let row = &rows[2];
    let drawn = image::open(shell.path(&format!("drawn/{:02}.png", row[0])))
        .unwrap()
        .into_rgb8();
    let is_coloured =
        |x: f32, y: f32| drawn[(x as u32, y as u32)][0] != drawn[(x as u32, y as u32)][2];
    assert!(is_coloured(row[2], row[3] + row[5] / 2.0) && is_coloured(80.0, 115.0));
    assert!(!is_coloured(70.0, 115.0));
}

#[test]
fn recordings_rows_and_regions_give_their_frozen_events() {
    let shell = crate::frozen::thaw();
    let frozen = std::fs::read_to_string(root().join("tests/frozen/v1-added/events.jsonl"));
    std::fs::create_dir(shell.path("still")).unwrap();
    (1..=4).for_each(|it| shell.write(&format!("still/{it}.png"), shell.read("scene.png")));
    let printed = [
        "signal.tvm motion.csv",
        "rules.tvm rows.csv --fps 2",
        "regions.tvm still --fps 10",
        "places.tvm still --fps 10",
    ]
    .map(|it| {
        let printed = shell.ok(&format!("events {it}"));
        assert!(!printed.is_empty(), "{it}");
        assert_eq!(shell.ok(&format!("events {it} --device sim")), printed);
        printed
    });
    assert_eq!(printed.concat(), frozen.unwrap());
}

#[test]
fn who_leaves_the_frame_leaves_its_zone_at_once_and_the_next_is_somebody_else() {
    let (shell, frames) = (at_the_door(), door_frames());
    // Out at the right edge, and after three empty frames in again.
    let order = (0..12).chain([0, 0, 0]).chain(12..28);
    let video = order.flat_map(|it| [b"FRAME\n".to_vec(), frames[it].clone()].concat());
    let header = b"YUV4MPEG2 W160 H120 F10:1 Cmono\n".to_vec();
    shell.write("door.y4m", [header, video.collect()].concat());
    let events = parsed(&shell.ok("events door.tvm door.y4m"));
    let at_zone = events.iter().filter(|it| it["zone"] == "hall");
    let seen = at_zone.map(|it| format!("{}:{}", it["track"], it["inside"]));
    assert_eq!(Vec::from_iter(seen), ["1:1", "1:0", "2:1", "2:0"]);
}

#[test]
fn a_name_stays_text_in_a_line_of_json() {
    let (shell, name) = (at_the_door(), "Tür \"a\"\\\n}");
    let line = format!("{name}=80,0,80,120");
    let arguments = ["configure", "face-fast", "--line", &line, "-o", "odd.tvm"];
    assert!(shell.command(arguments).status().unwrap().success());
    assert_eq!(
        parsed(&shell.ok("events odd.tvm door --fps 5"))[1]["line"],
        name
    );
}

#[test]
fn what_cannot_be_counted_is_refused_with_its_cause() {
    let shell = at_the_door();
    shell.ok("configure face-fast --line a=1,1,9,9 --frame 320x240 -o large.tvm");
    shell.ok("configure face-fast --line a=200,0,200,240 -o outside.tvm");
    std::fs::create_dir(shell.path("mixed")).unwrap();
    shell.write("mixed/1.jpg", shell.read("door/01.jpg"));
    image::GrayImage::from_fn(400, 300, |x, _| [x as u8].into())
        .save(shell.path("mixed/2.png"))
        .unwrap();
    for (line, cause) in [
        ("events door.tvm door", "--fps"),
        ("events door.tvm door --fps 0", "--fps"),
        ("events large.tvm door --fps 5", "320x240"),
        ("events outside.tvm door --fps 5", "leaves the frame"),
        ("events door.tvm mixed --fps 5", "160x120"),
        ("events door.tvm mixed --fps 5 --device sim", "of one size"),
        ("events --device sim", "gives no events"),
        (
            "events --device sim --replay door --fps 5",
            "holds no model",
        ),
        (
            "configure face-fast --line a=5,5,5,5 -o a.tvm",
            "two different points",
        ),
        (
            "configure face-fast --line a=1,1,2,2 --zone a=1,1,2,2 -o a.tvm",
            "named once",
        ),
        ("configure face-fast --needed 4 --of 3 -o a.tvm", "--needed"),
    ] {
        shell.fails(line, cause);
    }
    let shell = crate::frozen::thaw();
    shell.write("v.y4m", "YUV4MPEG2 W2 H2 F5:1 Cmono\nFRAME\nabcd");
    shell.fails("events signal.tvm v.y4m", "takes no frames");
    shell.fails("events places.tvm rows.csv", "cannot read");
    shell.fails("events number.tvm rows.csv", "start no event");
    shell.fails("configure rules.tvm --line a=1,1,2,2 -o a.tvm", "detectors");
}

#[test]
fn settings_add_up_and_can_be_taken_away() {
    let shell = shell!();
    shell.ok("configure face-fast --zone a=1,2,3,4 -o a.tvm");
    shell.ok("configure a.tvm --needed 5 -o b.tvm");
    let inspected = shell.json("inspect b.tvm");
    assert_eq!(
        inspected["places"][0]["points"],
        serde_json::json!([[1, 2], [4, 6]])
    );
    assert_eq!(inspected["trigger"]["of"], 5);
    shell.ok("configure a.tvm --frame 64x48 --zone a=1,2,3,4 -o b.tvm");
    shell.fails("configure b.tvm --line b=70,0,70,40 -o c.tvm", "64x48");
    shell.ok("configure a.tvm --no-places --skip-still no -o c.tvm");
    assert_eq!(
        shell.json("inspect c.tvm")["id"],
        shell.json("inspect face-fast")["id"]
    );
}
