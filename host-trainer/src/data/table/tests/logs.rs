//! What serial monitors and SD-card loggers write.

use super::*;

const BANNER: &str = "\
ets Jul 29 2019 12:21:46

rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)
clk_drv:0x00,q_drv:0x00,d_drv:0x00,cs0_drv:0x00,hd_drv:0x00,wp_drv:0x00
mode:DIO, clock div:1
entry 0x400806ac
";

/// Values that all differ, and are no counter.
fn uneven(row: usize) -> usize {
    if row < 12 { row } else { row * row }
}

fn log() -> String {
    let row = |i: usize| {
        format!(
            "{}.5,-{}.25,{}\n",
            uneven(i),
            i % 7,
            ["idle", "shake"][i % 2]
        )
    };
    format!("ax,ay,state\n{}", String::from_iter((0..24).map(row)))
}

fn rows() -> String {
    log().replace("ax,ay,state\n", "")
}

/// Checks that `bytes` hold the rows of [`log`], and returns the notes.
#[track_caller]
fn assert_log(bytes: impl AsRef<[u8]>, flags: &str) -> Vec<Note> {
    let Loaded {
        dataset: read,
        notes,
        ..
    } = saved(bytes, flags).train().unwrap();
    let clean = dataset(log(), "");
    assert_eq!(
        (&read.cells, &read.labels()),
        (&clean.cells, &clean.labels())
    );
    assert_eq!(read.schema.classes, clean.schema.classes);
    if !flags.contains("no_header") {
        assert_eq!(read.schema, clean.schema);
    }
    notes
}

#[test]
fn comments_are_skipped_anywhere_and_whatever_they_hold() {
    for comment in [
        "# paused",
        "#paused",
        "#",
        "# a, b, c",
        "#a,b,c",
        "# a, b, c, d; e",
        "# so, \"it",
        "#3.5,1,idle",
        "  # x",
        "# x,,",
        "########",
    ] {
        let notes = assert_log(log().replace("\n5.5", &format!("\n{comment}\n5.5")), "");
        assert_eq!(notes, [Note::Comments { rows: 1, first: 7 }], "{comment}");
        let everywhere = log().replace('\n', &format!("\n{comment}\n{comment}\n"));
        assert_log(format!("{comment}\n{everywhere}"), "");
        let preamble = format!("{comment}\n").repeat(300);
        assert_log(format!("{preamble}{}", log()), "");
        assert_log(format!("{preamble}{}{comment}", rows()), "no_header");
    }
}

#[test]
fn a_hash_that_belongs_to_the_table_is_kept() {
    let colours = dataset("ink,class\n#ff0000,a\nblue,b\n\"# 2\",a\n", "");
    assert_eq!(colours.row_count(), 3);
    assert_eq!(
        dataset("x,class\n1,a\n#N/A,b\n3,b\n4,a\n", "").row_count(),
        4
    );
    assert_refused("x,class\n1,a\n#DIV/0!,b\n3,b\n4,a\n", "", "not a number");
    assert_eq!(names(&dataset("#,x,class\n1,5,a\n2,6,b\n", "")), ["#", "x"]);
    let numpy = saved(format!("# {}", log()), "");
    assert_eq!(names(&numpy.train().unwrap().dataset), ["# ax", "ay"]);
    let clean = dataset(log(), "");
    let read = numpy.matching(&clean.schema, Labels::Required).unwrap();
    assert_eq!(read.dataset.cells, clean.cells);
}

#[test]
fn a_monitors_times_do_not_take_the_first_reading_with_them() {
    for time in [
        "12:00:01.123 -> ",
        "12:00:01.123 > ",
        "[2024-03-01 12:00:01.123] ",
        "[12:00:01]",
    ] {
        let timed =
            |text: String| String::from_iter(text.lines().map(|line| format!("{time}{line}\r\n")));
        assert_eq!(assert_log(timed(log() + "\n"), ""), [Note::MonitorTimes]);
        assert_log(timed(rows()), "no_header");
        assert_log(timed(format!("{BANNER}{}# end", log())), "");
    }
    let column = generated("time,x", 4, |i| format!("[12:00:0{i}],{i}"));
    assert_eq!(dataset(column, "").cells, [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn a_boards_banner_is_skipped_each_time_that_it_starts() {
    let notes = assert_log(format!("{BANNER}{}", log()), "");
    assert!(matches!(
        notes[..],
        [Note::Title {
            start: 7,
            rows: 5,
            ..
        }]
    ));
    assert_log(format!("{BANNER}{}", rows()), "no_header");
    let restart = format!("\n{BANNER}AX,AY,State\n5.5");
    let notes = assert_log(format!("{BANNER}{}", log().replace("\n5.5", &restart)), "");
    assert_eq!(notes[1], Note::RepeatedHeader(6));
}

#[test]
fn start_up_noise_can_be_skipped() {
    let noisy = [b"\xfe\0l\x9c\n", log().as_bytes()].concat();
    assert_refused(&noisy, "", "row 1 ");
    assert_log(noisy, "skip_rows=1");
}

#[test]
fn a_cards_padding_is_not_text() {
    for padding in [&[0; 70_000][..], &[0xFF; 512], &[0], b"\x1a"] {
        assert_eq!(assert_log([log().as_bytes(), padding].concat(), ""), []);
    }
    assert_log(log().trim_end().to_owned() + "\0\0\0", "");
    assert_log(log().replace("\n5.5", "\n\0\0\0\0\x005.5"), "");
    assert_refused(
        log().replace("\n5.5", "\n5\0\0\0\0.5"),
        "",
        "row 7 holds a zero byte",
    );
}

#[test]
fn a_last_line_that_lost_its_end_is_left_out() {
    for cut in ["7", "7.5,-1", "7.5,-1\0\0\0\0"] {
        assert_eq!(assert_log(log() + cut, ""), [Note::CutRow(26)]);
    }
    let cut = log() + "7.5,-1.25,sha";
    assert!(matches!(
        assert_log(&cut, "")[..],
        [Note::CutLabel { row: 26, .. }]
    ));
    let read = saved(&cut, "").matching(&dataset(log(), "").schema, Labels::Required);
    assert_eq!(assert_notes(read, "\"sha\"").row_count(), 24);
    assert_eq!(dataset(cut + "\n", "").schema.classes.len(), 3);
    assert_refused(log() + "7.5,-1\n", "", "row 26 has 2 cells");
}

#[test]
fn a_second_header_in_another_order_is_named() {
    for first in [log(), "ax,ay,state\nlow,high,idle\nlow,low,shake\n".into()] {
        let fault = saved(first.clone() + &first.replace("ax,ay", "ay,ax"), "").fault();
        let second = first.lines().count() + 1;
        assert!(
            matches!(fault, ReadFault::Row { row, fault: RowFault::ReorderedHeader } if row == second),
            "{fault}"
        );
    }
}

#[test]
fn a_plotters_named_numbers_are_numbers() {
    for (x, y) in [("ax:", "ay:"), ("ax = ", "ay = "), (">ax:", "Accel Y: ")] {
        let line = |line: &str| format!("{x}{}\n", line.replacen(",-", &format!(",{y}-"), 1));
        let named = |text: &str| String::from_iter(text.lines().map(line));
        let plain = String::from_iter(
            (0..30).map(|i| format!("{}.5,-{}.25,{}\n", uneven(i), i % 13, i % 2)),
        );
        let (clean, text) = (dataset(&plain, "no_header"), named(&plain));
        assert_eq!(
            assert_notes(saved(&text, "no_header").train(), "the numbers in").hash(),
            clean.hash()
        );
        assert_refused(&text, "", "row 1 looks like data");
        let one = saved(named("nan,-2.5"), "").matching(&clean.schema, Labels::Ignored);
        assert_eq!(cells(&one.unwrap().dataset), [None, Some(-2.5)]);
        assert_refused(text + "az:1.5,ay:2,0\n", "no_header", "is not a number");
    }
}
