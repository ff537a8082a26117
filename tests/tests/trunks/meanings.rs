//! What the outputs of an imported network are taken for, and labels made from its boxes.

use super::import::desk;
use tinyvote_tests::Shell;

const ANCHORS: [[f32; 2]; 4] = [[4.0, 5.0], [9.0, 6.5], [12.0, 20.0], [30.0, 16.0]];
const YOLO: &str = "import anchors.tflite --anchors 4,5,9,6.5,12,20,30,16 --classes a,b -o m.tvm";

/// A grey picture of 48x32 pixels.
fn picture(shell: &Shell, name: &str, pixel: impl Fn(usize, usize) -> u8) {
    let pixels = (0..48 * 32).map(|at| pixel(at % 48, at / 48));
    shell.write(
        name,
        Vec::from_iter(b"P5 48 32 255\n".iter().copied().chain(pixels)),
    );
}

/// The numbers of each line after the header.
fn numbers(printed: &str) -> Vec<Vec<f32>> {
    let line = |line: &str| Vec::from_iter(line.split(',').filter_map(|cell| cell.parse().ok()));
    printed.lines().skip(1).map(line).collect()
}

/// A picture that is bright in these cells of 8x8 pixels.
fn cells(shell: &Shell, name: &str, bright: &[(usize, usize)]) {
    picture(shell, name, |x, y| {
        255 * u8::from(bright.contains(&(x / 8, y / 8)))
    });
}

#[test]
fn outputs_that_are_not_plainly_classes_get_none() {
    let shell = desk();
    for name in ["grid", "anchors", "line", "planes", "dense"] {
        let said = shell.notes(&format!("import {name}.tflite -o m.tvm"));
        assert!(said.contains("not plainly classes"), "{said}");
        let inspection = shell.json("inspect m.tvm");
        assert_eq!(inspection["task"], "outputs");
        assert_eq!(inspection["classes"], serde_json::json!([]));
        let printed = shell.ok(&format!("predict m.tvm {name}.npy"));
        assert!(printed.starts_with("output_0") && !printed.contains("class"));
        assert_eq!(
            shell.ok(&format!("predict m.tvm {name}.npy --device sim")),
            printed
        );
    }
    shell.fails("eval m.tvm dense.npy", "import it with --task");
    shell.ok("export m.tvm --format c -o m.h");
    shell.ok("import planes.tflite --task classes -o m.tvm");
    assert!(
        shell
            .ok("predict m.tvm planes.npy")
            .starts_with("class,score\n0,")
    );
}

#[test]
fn a_number_is_given_in_its_own_units() {
    let shell = desk();
    let inputs = shell.read("line.npy").split_off(128);
    // The output's range starts at -27.
    let value = |&input: &u8| vec![(2.0 * f32::from(input as i8) / 8.0 - 10.0).max(-27.0)];
    let expected = Vec::from_iter(inputs.iter().map(value));
    for task in ["", "--task number"] {
        shell.ok(&format!("import line.tflite {task} -o m.tvm"));
        assert_eq!(numbers(&shell.ok("predict m.tvm line.npy")), expected);
    }
    assert_eq!(shell.json("inspect m.tvm")["task"], "number");
}

#[test]
fn a_network_with_its_channels_first_takes_pictures_too() {
    let shell = desk();
    shell.ok("import planes.tflite -o m.tvm");
    let planes = shell.read("planes.npy").split_off(128);
    let pixels = (0..3 * 99).map(|at| planes[at % 3 * 99 + at / 3] ^ 0x80);
    shell.write(
        "first.ppm",
        Vec::from_iter(b"P6 11 9 255\n".iter().copied().chain(pixels)),
    );
    assert_eq!(
        numbers(&shell.ok("predict m.tvm first.ppm --outputs"))[0],
        numbers(&shell.ok("predict m.tvm planes.npy --outputs"))[0]
    );
}

#[test]
fn a_grid_gives_a_box_for_each_group_of_cells() {
    let shell = desk();
    shell.ok("import grid.tflite --classes background,lamp -o m.tvm");
    assert_eq!(shell.json("inspect m.tvm")["classes"][1], "lamp");
    cells(&shell, "empty.pgm", &[]);
    cells(&shell, "two.pgm", &[(1, 2), (4, 0), (5, 0), (4, 1), (3, 1)]);
    for device in ["", "--device sim", "--device qemu:m0"] {
        let found = numbers(&shell.ok(&format!("detect m.tvm empty.pgm two.pgm {device}")));
        let mut boxes = Vec::from_iter(found.iter().map(|it| [it[0], it[1], it[2], it[3]]));
        boxes.sort_by(|a, b| a[0].total_cmp(&b[0]));
        assert_eq!(boxes, [[8.0, 16.0, 8.0, 8.0], [24.0, 0.0, 24.0, 16.0]]);
    }
}

#[test]
fn the_best_box_of_a_yolo_is_darknets() {
    let shell = desk();
    shell.ok(YOLO);
    let printed = shell.ok("predict m.tvm anchors.npy --outputs");
    assert_eq!(
        printed.split_once('\n').unwrap().1.as_bytes(),
        shell.read("anchors.csv")
    );
    let inputs = shell.read("anchors.npy").split_off(128);
    let sigmoid = |z: f32| 1.0 / (1.0 + (-z).exp());
    for (outputs, input) in numbers(&printed).iter().zip(inputs.chunks(48 * 32)) {
        // Each box's probability, its middle, and its size.
        let mut all = Vec::new();
        for (at, values) in outputs.chunks(7).enumerate() {
            let (at, stride, step, zero, anchors) = match at.checked_sub(12) {
                None => (at, 16, 0.05, -20.0, &ANCHORS[2..]),
                Some(at) => (at, 8, 0.04, 9.0, &ANCHORS[..2]),
            };
            let real = Vec::from_iter(values.iter().map(|value| (value - zero) * step));
            let cell = [at / 2 % (48 / stride), at / 2 / (48 / stride)];
            let span = |axis: usize| {
                let middle = (cell[axis] as f32 + sigmoid(real[axis])) * stride as f32;
                let half = anchors[at % 2][axis] * real[2 + axis].exp() / 2.0;
                [middle - half, middle + half].map(|edge| edge.clamp(0.0, [48.0, 32.0][axis]))
            };
            let classes = real[5..]
                .iter()
                .map(|&class| sigmoid(real[4]) * sigmoid(class));
            all.extend(classes.map(|chance| (chance, span(0), span(1))));
        }
        // A box that would round to nothing is left out.
        all.retain(|(_, across, down)| (across[1] - across[0]).min(down[1] - down[0]) > 1.25);
        let (chance, across, down) = *all.iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        picture(&shell, "noise.pgm", |x, y| input[48 * y + x] ^ 0x80);
        let printed = shell.ok("detect m.tvm noise.pgm --max-boxes 200");
        let [x, y, width, height, score] = numbers(&printed)[0][..] else {
            panic!("{printed}");
        };
        assert!((sigmoid(score) - chance).abs() < 0.002, "{score} {chance}");
        // Boxes that overlap are averaged.
        let shared =
            |[a, b]: [f32; 2], start: f32, length: f32| b.min(start + length) - a.max(start);
        let shared = shared(across, x, width).max(0.0) * shared(down, y, height);
        let covered = (across[1] - across[0]) * (down[1] - down[0]) + width * height - shared;
        assert!(shared / covered > 0.55, "{printed} {across:?} {down:?}");
        assert_eq!(
            shell.ok("detect m.tvm noise.pgm --max-boxes 200 --device qemu:m4"),
            printed
        );
    }
}

#[test]
fn a_task_that_the_outputs_do_not_suit_is_refused() {
    let shell = desk();
    for (arguments, cause) in [
        ("anchors.tflite --task boxes", "give --anchors"),
        ("mobile.tflite --task boxes", "grids of cells"),
        (
            "anchors.tflite --anchors 4,5,9,6,12,20",
            "each of the 2 outputs",
        ),
        ("anchors.tflite --anchors 4,5,9", "pairs of numbers"),
        ("anchors.tflite --anchors 4,5,0,6,1,2,3,4", "from 0.5"),
        (
            "anchors.tflite --anchors 1,1,2,2,3,3,4,4 --classes a",
            "2 classes",
        ),
        ("anchors.tflite --task classes", "one output tensor"),
        ("grid.tflite --task number", "one value"),
        ("line.tflite --task number --anchors 1,1", "the task boxes"),
    ] {
        shell.fails(&format!("import {arguments} -o x"), cause);
    }
    assert!(!shell.path("x").exists());
}

#[test]
fn labels_are_read_back_as_the_boxes_and_never_replaced() {
    let shell = desk();
    shell.ok("import grid.tflite --classes a:#lamp -o m.tvm");
    cells(&shell, "empty.pgm", &[]);
    cells(&shell, "day.1.pgm", &[(1, 2), (4, 0), (5, 0)]);
    cells(&shell, "later.pgm", &[(0, 0)]);
    shell.ok("detect m.tvm empty.pgm day.1.pgm --labels site");
    assert_eq!(shell.read("site/labels/empty.txt"), b"");
    let figures = shell.json("eval m.tvm site");
    assert_eq!(
        (&figures["objects"], &figures["found_pct"]),
        (&2.into(), &100.0.into())
    );

    shell.write("site/labels/day.1.txt", "corrected");
    shell.fails(
        "detect m.tvm later.pgm day.1.pgm --labels site",
        "never replaced",
    );
    assert!(!shell.path("site/labels/later.txt").exists());
    shell.ok("detect m.tvm later.pgm --turn 180 --labels site");
    assert_eq!(
        shell.read("site/labels/later.txt"),
        b"0 0.916667 0.875000 0.166667 0.250000\n"
    );
    assert_eq!(shell.read("site/labels/day.1.txt"), b"corrected");

    // A grey model's pictures keep their colours, for a model that can use them.
    shell.ok("detect m.tvm photo.jpg --labels site");
    assert_eq!(shell.read("site/images/photo.png")[25], 2);
    shell.fails("detect face photo.jpg --labels site", "other classes");
}
