//! A second scanner, from `docs/format-vision.md`: whole levels, wide integers and no short cuts.
//!
//! It borrows the file's parser. A stage that is not direct is, by definition, a table model over
//! its normalised inputs, so that is how it is run here; table models have their own reference.

use super::reference_judge::Review;
use image::GrayImage;
use tinyvote::Trained;
use tinyvote::testing::Sections;
use tinyvote_firmware::scan::Options;
use tinyvote_firmware::{Classifier, Reading};
use tinyvote_format::layout::cascade::{Cascade, Settings, Source, Stage};
use tinyvote_format::layout::columns::FEATURE;
use tinyvote_format::layout::header::tag;
use tinyvote_format::layout::networks::{Activation, Layer, neuron};
use tinyvote_format::write;

/// Left, top, width, height, score bits and class.
pub type Found = [i64; 6];
/// Centre across and down, width and weight.
pub type Cluster = [i64; 4];
type Level = Vec<Vec<i64>>;

const LARGEST: i64 = 1 << 19;

fn shrink(frame: &Level, step: usize) -> Level {
    let between = |at: usize, value: &dyn Fn(usize) -> i64| {
        let position = at * step + (step - 256) / 2;
        let (whole, part) = (position / 256, position as i64 % 256);
        let next = if part == 0 { 0 } else { value(whole + 1) };
        (value(whole) * (256 - part) + next * part + 128) / 256
    };
    let pixel = |x, y| match between(x, &|x| between(y, &|y| frame[y][x])) {
        grey @ ..128 => grey - 127,
        grey => grey - 128,
    };
    let row = |y| {
        (0..frame[0].len() * 256 / step)
            .map(|x| pixel(x, y))
            .collect()
    };
    (0..frame.len() * 256 / step).map(row).collect()
}

fn halve(level: &Level) -> Level {
    let mean = |rows: &[Vec<i64>], x: usize| {
        (rows.iter().map(|row| row[x] + row[x + 1]).sum::<i64>() + 2).div_euclid(4)
    };
    level
        .chunks_exact(2)
        .map(|rows| (0..rows[0].len() / 2).map(|x| mean(rows, 2 * x)).collect())
        .collect()
}

fn cut(level: &Level, (x, y): (usize, usize), (width, height): (usize, usize)) -> Option<Vec<i64>> {
    let rows = level
        .get(y..y + height)?
        .iter()
        .map(|row| row.get(x..x + width));
    Some(rows.collect::<Option<Vec<_>>>()?.concat())
}

/// The spread of `pixels`, and that of as many which are just not flat.
fn spreads(pixels: &[i64], flat: u8) -> (i64, i64) {
    let (count, sum) = (pixels.len() as i64, pixels.iter().sum::<i64>());
    let squares: i64 = pixels.iter().map(|pixel| pixel * pixel).sum();
    (
        (count * squares - sum * sum) / 4,
        (count * i64::from(flat.min(127))).pow(2) / 4,
    )
}

pub fn gain(pixels: &[i64], flat: u8) -> i64 {
    let (spread, floor) = spreads(pixels, flat);
    let total = (spread + floor).min(u32::MAX.into()) | 1;
    let doublings = (0..)
        .find(|doublings| total << (2 * doublings) >= 1 << 30)
        .unwrap();
    let top = (total << (2 * doublings)) >> 24;
    (pixels.len() as i64 * (262_144.0 / (top as f64 + 0.5).sqrt()) as i64) >> (17 - doublings)
}

pub fn run_layer(layer: &Layer<'_>, input: &[i64], gain: Option<i64>) -> Vec<i64> {
    let count = layer.neurons.len();
    let value = |unit: usize| {
        let (first, block) = match (count / 8 * 8, count / 4 * 4) {
            (eights, _) if unit < eights => (unit / 8 * 8, 8),
            (eights, fours) if unit < fours => (eights, 4),
            _ => (unit, 1),
        };
        let at = |index: usize| {
            4 * (first * input.len().div_ceil(4) + index / 4 * block + unit - first) + index % 4
        };
        let dot: i64 = (0..input.len())
            .map(|index| (i64::from(layer.weights[at(index)]) - 64) * input[index])
            .sum();
        let dot = gain.map_or(dot, |gain| i64::from((dot * gain) as i32) >> 9);
        let (scale, bias) = neuron(&layer.neurons[unit]);
        let sum = ((dot * i64::from(scale)) >> layer.shift) + i64::from(bias);
        let step = (sum + 64) >> 7;
        match layer.activation {
            Activation::Output => sum.clamp(-LARGEST, LARGEST),
            Activation::Relu => step.clamp(0, 254) - 127,
            Activation::Sigmoid => {
                (254.0 / (1.0 + (-step.clamp(-256, 255) as f64 / 32.0).exp())).round() as i64 - 127
            }
        }
    };
    (0..count).map(value).collect()
}

enum Scorer<'a> {
    Direct(Vec<Layer<'a>>),
    Table(Trained),
}

impl<'a> Scorer<'a> {
    fn new(settings: &Settings, index: usize, stage: &Stage<'a>) -> Self {
        let vote = stage.vote(settings.shape(stage.source, index)).unwrap();
        if stage.is_direct(&vote) {
            return Self::Direct(vote.layers().collect());
        }
        let mut columns = Vec::new();
        (0..vote.shape.features).for_each(|_| {
            write::numeric_column(&mut columns, FEATURE, &[(-127.0, 0), (127.0, 254)])
        });
        let names = write::names("", ["no", "yes"], vec![""; vote.shape.features]);
        let sections = Sections::default()
            .with(tag::NAMES, names)
            .with(tag::COLUMNS, columns);
        Self::Table(
            sections
                .with(tag::VOTE, stage.vote.into())
                .finish()
                .unwrap(),
        )
    }

    fn score(&self, source: Source, input: &[i64], flat: u8) -> i64 {
        let table = match self {
            Self::Table(table) => table.model(),
            Self::Direct(layers) => {
                let first = run_layer(&layers[0], input, Some(gain(input, flat)));
                return layers[1..]
                    .iter()
                    .fold(first, |values, layer| run_layer(layer, &values, None))[0];
            }
        };
        let values: Vec<i64> = if source == Source::Scores {
            input.iter().map(|score| score >> 9).collect()
        } else {
            let (mean, gain) = (
                (16 * input.iter().sum::<i64>()).div_euclid(input.len() as i64),
                gain(input, flat),
            );
            input
                .iter()
                .map(|pixel| ((16 * pixel - mean) * gain) >> 13)
                .collect()
        };
        let readings: Vec<_> = values
            .iter()
            .map(|&value| Reading::Number(value as f32))
            .collect();
        let decision = Classifier::new(&table, &mut [0; 8192])
            .unwrap()
            .classify(&readings)
            .unwrap();
        i64::from(decision.score.to_bits()).min(LARGEST) * (2 * i64::from(decision.class.0) - 1)
    }
}

/// A hit, and the place of each neighbour with its hit, if it is one. A place starts with its level.
type Hit = (Cluster, Vec<([usize; 4], Option<Cluster>)>);

fn cascade<'a>(model: &'a Trained, options: &Options) -> Cascade<'a> {
    match options.tilt {
        ..=15 => model.model().cascade().unwrap(),
        _ => model.model().tilted().unwrap().1,
    }
}

fn region(picture: &GrayImage, options: &Options) -> [u32; 4] {
    let whole = [0, 0, picture.width(), picture.height()];
    (options.region).map_or(whole, |r| [r.x, r.y, r.width, r.height].map(u32::from))
}

fn widths(model: &Trained, picture: &GrayImage, options: &Options) -> (usize, usize) {
    let given = (options.min_width.into(), options.max_width.into());
    let Some(judge) = model.model().judge().filter(|_| given == (0, 65_535)) else {
        return given;
    };
    let side = picture.width().max(picture.height()) as usize;
    let [least, most] = judge
        .widths
        .map(|share| side * usize::from(share.min(4096)) / 4096);
    match judge.widths[1] {
        0 => (least, given.1),
        _ => (least, most.max(cascade(model, options).settings.window().0)),
    }
}

/// The box of a cluster, still without a score.
pub fn rect(settings: &Settings, [x, y, width, _]: Cluster) -> Found {
    let height = width * i64::from(settings.height) / i64::from(settings.width);
    let edges =
        |centre: i64, size: i64| [-size, size].map(|side| (2 * centre + side + 8).max(0) / 16);
    let ([left, right], [top, bottom]) = (edges(x, width), edges(y, height));
    [left, top, right - left, bottom - top, 0, 1]
}

pub fn box_score(settings: &Settings, weight: i64) -> i64 {
    tinyvote_firmware::trainer::box_score(settings, weight as u16)
        .to_bits()
        .into()
}

pub fn overlaps(old: &Found, new: &Found) -> bool {
    let shared =
        |i: usize| ((old[i] + old[i + 2]).min(new[i] + new[i + 2]) - old[i].max(new[i])).max(0);
    4 * shared(0) * shared(1) > (old[2] * old[3]).min(new[2] * new[3])
}

/// Every hit, in the order in which they are merged.
fn hits(model: &Trained, picture: &GrayImage, options: &Options) -> Vec<Hit> {
    let follow = usize::from(model.model().shortcuts().follow);
    let cascade = cascade(model, options);
    let settings = cascade.settings;
    let stages: Vec<_> = cascade
        .stages()
        .enumerate()
        .map(|(index, stage)| (stage, Scorer::new(&settings, index, &stage)))
        .collect();
    let [left, top, width, height] = region(picture, options);
    let frame: Level = (top..top + height)
        .map(|y| {
            (left..left + width)
                .map(|x| picture[(x, y)][0].into())
                .collect()
        })
        .collect();
    let (least, most) = widths(model, picture, options);

    let mut all = Vec::new();
    let steps = cascade.steps.iter().map(|&step| 256 + usize::from(step));
    for (number, step) in steps.enumerate() {
        let (mut level, mut found, mut first) = (shrink(&frame, step), Vec::new(), None);
        let rows = level.len();
        for octave in 0..12 {
            let half = halve(&level);
            let size = (settings.window().0 * step) << octave >> 8;
            let wanted = (least - least / 8..=most + most / 8).contains(&size);
            let later_pass = wanted && width < 128 && *first.get_or_insert(octave) != octave;
            let mut places: Vec<_> = (0..half.len())
                .flat_map(|y| (0..half[y].len()).map(move |x| (y, x)))
                .collect();
            let is_left_out = |(y, x): (usize, usize)| follow > 0 && (x + y) % 2 == 1;
            places.sort_by_key(|&place| (place.0, is_left_out(place)));
            let mut followed = Vec::new();
            for (y, x) in places {
                let around = [(y, x.wrapping_sub(1)), (y, x + 1), (y.wrapping_sub(1), x)];
                if is_left_out((y, x)) && !around.iter().any(|at| followed.contains(at)) {
                    continue;
                }
                let Some(small) = cut(&half, (x, y), settings.half()).filter(|_| wanted) else {
                    continue;
                };
                let (spread, floor) = spreads(&small, settings.flat);
                // A row of windows is scanned when the row below it has been made, or else at the end.
                let below = 2 * (y + settings.half().1);
                let time = if below < level.len() {
                    ((below + 1) << octave) - 1
                } else {
                    rows + octave
                };
                let pass = |at: (usize, usize), scores: &mut Vec<i64>| {
                    let window = cut(&level, at, settings.window())?;
                    for (stage, scorer) in &stages[scores.len()..] {
                        let input = match stage.source {
                            Source::Half => &small,
                            Source::Window => &window,
                            Source::Scores => &*scores,
                        };
                        let score = scorer.score(stage.source, input, settings.flat);
                        scores.push(
                            Some(score).filter(|&score| score >= i64::from(stage.threshold))?,
                        );
                    }
                    let eighths = |halves: usize| ((halves * step) << octave >> 6) as i64;
                    let (width, height) = settings.window();
                    let margin = scores.last()? - i64::from(stages.last()?.0.threshold);
                    let centre = (eighths(2 * at.0 + width), eighths(2 * at.1 + height));
                    Some([
                        8 * i64::from(left) + centre.0,
                        8 * i64::from(top) + centre.1,
                        eighths(2 * width),
                        1 + (margin / 256).min(255),
                    ])
                };
                if spread < floor {
                    continue;
                }
                let (revisit, mut scores) = (usize::from(settings.revisit), Vec::new());
                let hit = pass((2 * x, 2 * y), &mut scores);
                if scores.len() >= follow {
                    followed.push((y, x));
                }
                let neighbour = |(across, down)| {
                    let at = (
                        (2 * x).checked_add_signed(across)?,
                        (2 * y).checked_add_signed(down)?,
                    );
                    let hit =
                        (revisit < stages.len()).then(|| pass(at, &mut scores[..revisit].to_vec()));
                    Some(([number, octave, at.0, at.1], hit?))
                };
                if let Some(hit) = hit {
                    let around = [(0, -1), (-1, 0), (1, 0), (0, 1)].into_iter();
                    found.push((
                        (later_pass, time),
                        (hit, around.filter_map(neighbour).collect()),
                    ));
                }
            }
            level = half;
        }
        found.sort_by_key(|&(order, _)| order);
        all.extend(found.into_iter().map(|(_, hit)| hit));
    }
    all
}

/// The boxes in `picture`, and whether any were dropped.
pub fn detect(model: &Trained, picture: &GrayImage, options: &Options) -> (Vec<Found>, bool) {
    let settings = cascade(model, options).settings;
    let (mut clusters, mut lost) = (Vec::<Cluster>::new(), 0);
    let near = |old: &Cluster, hit: &Cluster| {
        let apart = |i: usize| (old[i] - hit[i]).abs();
        6 * apart(0).max(apart(1)) <= old[2] + hit[2] && 7 * apart(2) <= 2 * (old[2] + hit[2])
    };
    let mut merge = |clusters: &mut Vec<Cluster>, hit: Cluster| {
        if let Some(old) = clusters.iter_mut().find(|old| near(old, &hit)) {
            old[3] = (old[3] + hit[3]).min(65_535);
            (0..3).for_each(|i| old[i] += (hit[i] - old[i]) * hit[3] / old[3]);
        } else if clusters.len() < usize::from(options.max_boxes) * 3 / 2 + 4 {
            clusters.push(hit);
        } else {
            let lightest = clusters.iter_mut().min_by_key(|old| old[3]).unwrap();
            lost = lost.max(lightest[3].min(hit[3]));
            *lightest = if lightest[3] < hit[3] { hit } else { *lightest };
        }
    };
    let (enough, mut tried) = (i64::from(model.model().shortcuts().enough), Vec::new());
    for (mut hit, mut neighbours) in hits(model, picture, options) {
        let joined = clusters.iter().find(|old| near(old, &hit));
        if enough > 0 && joined.is_some_and(|old| old[3] >= enough) {
            hit[3] *= 4;
            neighbours.clear();
        }
        merge(&mut clusters, hit);
        for (place, hit) in neighbours {
            if !tried.contains(&place) {
                tried.push(place);
                hit.into_iter().for_each(|hit| merge(&mut clusters, hit));
            }
        }
    }
    let score = |weight: i64| box_score(&settings, weight);
    let usual = model.model().cascade().unwrap().settings.threshold;
    let threshold = i64::from(options.threshold.map_or(usual, |score| score.to_bits()));
    let judge = model.model().judge();
    let least = if judge.is_some() { 0 } else { threshold };
    clusters.sort_by_key(|&[x, y, width, weight]| [-weight, -width, -y, -x]);
    clusters.retain(|cluster| score(cluster[3]) >= least);
    let mut boxes = Vec::<Found>::new();
    if let Some(judge) = judge {
        let review = Review {
            judge,
            settings,
            picture,
            region: region(picture, options).map(i64::from),
            tilt: options.tilt.into(),
        };
        boxes = review.of(&clusters);
        boxes.retain(|found| found[4] >= threshold);
        lost = 0;
    } else {
        for cluster in clusters {
            let mut new = rect(&settings, cluster);
            new[4] = score(cluster[3]);
            if !boxes.iter().any(|old| overlaps(old, &new)) {
                boxes.push(new);
            }
        }
    }
    let dropped = boxes.len() > usize::from(options.max_boxes) || lost > 0 && score(lost) >= least;
    boxes.truncate(options.max_boxes.into());
    (boxes, dropped)
}
