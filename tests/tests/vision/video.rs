//! Y4M files and streams.

use super::pictures::astronaut;
use image::{GrayImage, imageops};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::{fs, iter};
use tinyvote::model::{Pc, Scanned, detect_in_video};
use tinyvote_tests::{Shell, shell};

const HEADER: &str = "YUV4MPEG2 W161 H121 F1:10 Ip A1:1 Cmono\n";

/// The sides are odd, so that the planes of colour are rounded up.
fn photo() -> GrayImage {
    astronaut(200, (161, 121))
}

fn frame(samples: &[u8]) -> Vec<u8> {
    [b"FRAME\n", samples].concat()
}

/// `count` frames, of which these show a face and the others a ramp.
fn video(count: usize, faces: &[usize]) -> Vec<u8> {
    let (ramp, photo) = (
        GrayImage::from_fn(161, 121, |x, _| [x as u8].into()),
        photo(),
    );
    let frames = (0..count).flat_map(|number| {
        frame(if faces.contains(&number) {
            &photo
        } else {
            &ramp
        })
    });
    HEADER.bytes().chain(frames).collect()
}

/// The box of the photo, as `detect` prints it.
fn the_box(shell: &Shell) -> String {
    photo().save(shell.path("photo.png")).unwrap();
    let printed = shell.ok("detect face photo.png");
    printed.split_once("photo.png,").unwrap().1.trim().into()
}

fn piped(shell: &Shell, line: &str) -> Child {
    let mut command = shell.command(line.split(' '));
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command.stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn every_pixel_format_gives_the_pictures_own_greys() {
    let (shell, face) = (shell!(), super::pictures::face());
    let ramp = Vec::from_iter((0..=255).cycle().take(23 * 21));
    let (quarter, half, whole) = (2 * 12 * 11, 2 * 12 * 21, 2 * 23 * 21);
    for (tags, bits, colours) in [
        ("Cmono", 8, 0),
        ("", 8, quarter),
        ("C420jpeg XCOLORRANGE=FULL", 8, quarter),
        ("C420mpeg2", 8, quarter),
        ("C422", 8, half),
        ("C444", 8, whole),
        ("Cmono10", 10, 0),
        ("Cmono16", 16, 0),
        ("C420p9", 9, quarter),
        ("C422p12", 12, half),
        ("C444p16", 16, whole),
        ("C420p10 XCOLORRANGE=LIMITED", 10, quarter),
        ("C420 XCOLORRANGE=LIMITED", 8, quarter),
    ] {
        let (limited, step) = (tags.ends_with("LIMITED"), f64::from(1 << (bits - 8)));
        let sample = |&grey: &u8| {
            let level = if limited {
                16.0 + f64::from(grey) * 219.0 / 255.0
            } else {
                grey.into()
            };
            ((level * step).round() as u16)
                .to_le_bytes()
                .into_iter()
                .take(1 + usize::from(bits > 8))
        };
        let samples = Vec::from_iter(
            ramp.iter()
                .chain(iter::repeat_n(&77, colours))
                .flat_map(sample),
        );
        let header = format!("YUV4MPEG2 W23 H21 F25:1 {tags}\n");
        shell.write(
            "v.y4m",
            [header.as_bytes(), &frame(&samples), b"FRAME Ip\n", &samples].concat(),
        );
        let mut frames = Vec::new();
        let notes = detect_in_video(
            &face,
            &shell.path("v.y4m"),
            &Default::default(),
            &mut Pc,
            |Scanned { picture, frame, .. }| {
                let errors = picture
                    .bytes()
                    .iter()
                    .zip(&ramp)
                    .map(|(a, b)| a.abs_diff(*b));
                frames.push((*frame, errors.max()));
                Ok::<_, tinyvote::Error>(())
            },
        );
        // 220 levels cannot hold 256.
        let error = Some(u8::from(limited && bits == 8));
        assert_eq!(frames, [(Some(0), error), (Some(1), error)], "{tags}");
        assert_eq!(notes.unwrap(), [], "{tags}");
    }
}

#[test]
fn a_videos_boxes_have_their_frames_number() {
    let shell = shell!();
    let found = the_box(&shell);
    shell.write("clip", video(4, &[1, 3]));
    let expected =
        format!("file,x,y,w,h,score,frame\nclip,{found},1\nclip,{found},3\nphoto.png,{found},\n");
    for more in ["", "--device sim", "--draw out"] {
        assert_eq!(
            shell.ok(&format!("detect face clip photo.png {more}")),
            expected
        );
    }
    assert_eq!(fs::read_dir(shell.path("out")).unwrap().count(), 5);
    assert!(shell.read("out/clip-000003.png") == shell.read("out/photo.png"));

    let lying = [
        &b"YUV4MPEG2 W121 H161 Cmono\n"[..],
        &frame(&imageops::rotate270(&photo())),
    ];
    shell.write("lying.y4m", lying.concat());
    assert!(
        shell
            .ok("detect face lying.y4m --turn 90")
            .ends_with(&format!("{found},0\n"))
    );
}

#[test]
fn a_stream_is_answered_frame_by_frame_until_nobody_listens() {
    let shell = shell!();
    let (found, mut child) = (the_box(&shell), piped(&shell, "detect face -"));
    let mut input = child.stdin.take().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    input.write_all(HEADER.as_bytes()).unwrap();
    assert_eq!(lines.next().unwrap().unwrap(), "file,x,y,w,h,score,frame");
    for number in 0..3 {
        input.write_all(&frame(&photo())).unwrap();
        assert_eq!(
            lines.next().unwrap().unwrap(),
            format!("-,{found},{number}")
        );
    }
    drop(lines);
    // A program that another test is starting may hold the pipe for a moment more.
    let next = frame(&photo());
    assert!((0..2000).any(|_| input.write_all(&next).is_err()));
    let ended = child.wait_with_output().unwrap();
    assert!(
        ended.status.success() && ended.stderr.is_empty(),
        "{ended:?}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_stream_takes_no_more_memory() {
    let shell = shell!();
    let mut child = piped(&shell, "eval face - --json");
    let mut input = child.stdin.take().unwrap();
    input
        .write_all(b"YUV4MPEG2 W640 H480 F30:1 Cmono\n")
        .unwrap();
    let mut peak_after = |frames| {
        (0..frames).for_each(|_| input.write_all(&frame(&[9; 640 * 480])).unwrap());
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let kilobytes = status
            .split_once("VmHWM:")
            .unwrap()
            .1
            .split_whitespace()
            .next();
        kilobytes.unwrap().parse::<u32>().unwrap()
    };
    let (early, late) = (peak_after(10), peak_after(100));
    assert!(late < early + 3000, "{early} {late}");
    drop(input);
    assert!(
        child
            .wait_with_output()
            .unwrap()
            .stdout
            .starts_with(b"{\"frames\":110,")
    );
}

#[test]
fn eval_takes_the_rate_from_the_header_unless_it_is_given() {
    let shell = shell!();
    shell.write("night.y4m", video(36, &[9, 10, 30]));
    let figures = shell.json("eval face night.y4m --draw out");
    assert_eq!(
        [&figures["frames_with_a_box"], &figures["false_wakes"]],
        [3, 1]
    );
    assert_eq!(figures["false_wakes_an_hour"], 10.0);
    assert_eq!(fs::read_dir(shell.path("out")).unwrap().count(), 3);
    assert!(shell.path("out/night-000030.png").exists());
    assert_eq!(
        shell.json("eval face night.y4m --fps 0.2")["false_wakes_an_hour"],
        20.0
    );
}

#[test]
fn a_table_on_standard_input_is_still_a_table() {
    let shell = shell!();
    shell.write(
        "b.csv",
        format!("file,x,y,w,h,score\nphoto.png,{}\n", the_box(&shell)),
    );
    let mut command = shell.command(["eval", "face", "-"]);
    let output = command
        .stdin(fs::File::open(shell.path("b.csv")).unwrap())
        .output()
        .unwrap();
    assert!(
        String::from_utf8(output.stdout)
            .unwrap()
            .contains("1 of 1 objects")
    );
}

#[test]
fn a_cut_last_frame_is_left_out_with_a_note() {
    let (shell, whole) = (shell!(), video(2, &[]));
    for (cut, frames) in [(0, 2), (1, 1), (161 * 121, 1), (161 * 121 + 3, 1)] {
        shell.write("v.y4m", &whole[..whole.len() - cut]);
        assert_eq!(shell.json("eval face v.y4m")["frames"], frames);
        for command in ["detect", "eval"] {
            let said = shell.notes(&format!("{command} face v.y4m"));
            assert_eq!(said.contains("last frame is cut short"), cut > 0);
        }
    }
}

#[test]
fn bad_videos_are_named() {
    let shell = shell!();
    for (text, expected) in [
        ("", "no whole frame"),
        ("YUV4MPEG2 W2 H2 F5:1 Cmono\nFRAME\nab", "no whole frame"),
        (
            "RIFF",
            "not a Y4M video; a detector reads any video from `ffmpeg",
        ),
        ("YUV4MPEG2 W2 H2", "header"),
        ("YUV4MPEG2 W0 H2\n", "header"),
        ("YUV4MPEG2 W2 H2 Ffast\n", "header"),
        ("YUV4MPEG2 W99999999999999999999 H2\n", "header"),
        (
            "YUV4MPEG2 W4000000000 H4000000000 C444p16\n",
            "at most 8191",
        ),
        ("YUV4MPEG2 W8192 H1\n", "at most 8191"),
        ("YUV4MPEG2 W2 H2 C411\n", "pixel format is \"411\""),
        (
            "YUV4MPEG2 W2 H2 F5:1 Cmono\nFRAME\nabcdefFRAME\nabcdef",
            "frame 1 does not start",
        ),
    ] {
        shell.write("v.y4m", text);
        shell.fails("detect face v.y4m", expected);
        shell.fails("eval face v.y4m", expected);
    }
    shell.write("v.y4m", "YUV4MPEG2 W2 H2 Cmono\nFRAME\nabcd");
    shell.write("clip.mp4", b"\0\0\0\x18ftypisom");
    for (line, expected) in [
        (
            "eval face v.y4m",
            "--fps must be the frames a second, such as 5: the video does not say",
        ),
        ("eval face v.y4m --class cone", "--class is only for photos"),
        ("eval face v.y4m --raw grey --size 2x2", "--raw is only for"),
        ("detect face clip.mp4", "ffmpeg"),
        ("eval face clip.mp4", "ffmpeg"),
        ("detect face -", "standard input: it holds no whole frame"),
    ] {
        shell.fails(line, expected);
    }
}
