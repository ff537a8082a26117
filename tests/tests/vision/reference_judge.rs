//! A second judge, from `docs/format-vision.md`: whole maps and wide integers.

use super::reference::{Cluster, Found, box_score, gain, overlaps, rect, run_layer};
use image::GrayImage;
use tinyvote_format::layout::cascade::Settings;
use tinyvote_format::layout::judge::Judge;
use tinyvote_format::layout::networks::Activation;

/// Centre across and down, width and roll.
type Pose = [i64; 4];
/// Rows of pixels of channels.
type Map = Vec<Vec<Vec<i64>>>;

pub struct Review<'a> {
    pub judge: Judge<'a>,
    pub settings: Settings,
    pub picture: &'a GrayImage,
    /// Left, top, width and height.
    pub region: [i64; 4],
    pub tilt: i64,
}

fn cosine_and_sine(roll: i64) -> (i64, i64) {
    let square = (roll * roll) >> 12;
    let fourth = (square * square) >> 12;
    (
        4096 - square / 2 + fourth / 24,
        (roll * (4096 - square / 6 + fourth / 120)) >> 12,
    )
}

fn grown(value: i64, power: i64) -> i64 {
    let power = power.clamp(-4096, 4096);
    let square = (power * power) >> 12;
    (value * (4096 + power + square / 2 + ((square * power) >> 12) / 6)) >> 12
}

fn square<T>(side: usize, value: impl Fn(usize, usize) -> T) -> Vec<Vec<T>> {
    (0..side)
        .map(|y| (0..side).map(|x| value(x, y)).collect())
        .collect()
}

/// The 2x2 pixels from twice `x`, `y`.
fn block<T: Clone>(rows: &[Vec<T>], x: usize, y: usize) -> Vec<T> {
    [&rows[2 * y][2 * x..][..2], &rows[2 * y + 1][2 * x..][..2]].concat()
}

impl Review<'_> {
    fn grey(&self, x: i64, y: i64) -> i64 {
        let [left, top, width, height] = self.region;
        let x = (x >> 12).clamp(left, left + width - 1);
        let y = (y >> 12).clamp(top, top + height - 1);
        self.picture[(x as u32, y as u32)][0].into()
    }

    fn patch(&self, [across, down, width, roll]: Pose) -> Map {
        let side = ((width * i64::from(self.judge.span)) >> 8).min(65_536);
        let doublings = i64::from(side >= 384) + i64::from(side >= 896);
        let (count, (cosine, sine)) = (1 << doublings, cosine_and_sine(roll));
        let [c, s] = [cosine, sine].map(|part| (side * part) >> (9 + doublings));
        let place = |column: i64, row: i64| {
            let [u, v] = [column, row].map(|at| 2 * at + 1 - 32 * count);
            (512 * across + u * c - v * s, 512 * down + u * s + v * c)
        };
        let greys = square(32, |column, row| {
            let (column, row) = (column as i64 * count, row as i64 * count);
            if count > 1 {
                let places =
                    (0..count * count).map(|at| place(column + at % count, row + at / count));
                let sum: i64 = places.map(|(x, y)| self.grey(x, y)).sum();
                return (sum + count * count / 2) / (count * count) - 128;
            }
            let (x, y) = place(column, row);
            let between = |at: i64, value: &dyn Fn(i64) -> i64| {
                let part = ((at - 2048) >> 4).rem_euclid(256);
                value(at - 2048) * (256 - part) + value(at + 2048) * part
            };
            ((between(y, &|y| between(x, &|x| self.grey(x, y))) + 32_768) >> 16) - 128
        });
        let middle = Vec::from_iter(greys[8..24].iter().flat_map(|row| row[8..24].to_vec()));
        let (mean, gain) = (
            middle.iter().sum::<i64>() >> 4,
            gain(&middle, self.settings.flat),
        );
        let values = square(32, |x, y| {
            (((16 * greys[y][x] - mean) * gain) >> 13).clamp(-127, 127)
        });
        square(16, |x, y| block(&values, x, y))
    }

    fn outputs(&self, pose: Pose) -> Vec<i64> {
        let mut map = self.patch(pose);
        for (index, layer) in self.judge.blocks().map(|block| block.layer).enumerate() {
            if layer.activation == Activation::Output {
                return run_layer(&layer, &map.concat().concat(), None);
            }
            let border = vec![if index == 0 { 0 } else { -127 }; map[0][0].len()];
            map = square(map.len(), |x, y| {
                let pixel = |at: usize| {
                    let row = map.get((y + at / 3).wrapping_sub(1));
                    row.and_then(|row| row.get((x + at % 3).wrapping_sub(1)))
                        .unwrap_or(&border)
                        .clone()
                };
                run_layer(&layer, &Vec::from_iter((0..9).flat_map(pixel)), None)
            });
            if self.judge.pools >> index & 1 == 1 {
                map = square(map.len() / 2, |x, y| {
                    let greater = |a: Vec<i64>, b| {
                        Vec::from_iter(a.into_iter().zip(b).map(|(a, b)| a.max(b)))
                    };
                    block(&map, x, y).into_iter().reduce(greater).unwrap()
                });
            }
        }
        unreachable!("a judge ends with its outputs")
    }

    /// The corrected pose, and the shape, the class and its output.
    fn look(&self, pose @ [x, y, width, roll]: Pose) -> (Pose, [i64; 3]) {
        let (outputs, (cosine, sine)) = (self.outputs(pose), cosine_and_sine(roll));
        let [across, down] = [0, 1].map(|at| (outputs[at].clamp(-4096, 4096) * width) >> 12);
        let most = ((20 + self.tilt) * 71).min(4096);
        let best = (5..outputs.len()).min_by_key(|&at| -outputs[at]).unwrap();
        let corrected = [
            (x + ((across * cosine - down * sine) >> 12)).clamp(0, 65_535),
            (y + ((across * sine + down * cosine) >> 12)).clamp(0, 65_535),
            grown(width, outputs[2]).clamp(8, 65_535),
            (roll + outputs[4]).clamp(-most, most),
        ];
        (corrected, [outputs[3], best as i64 - 4, outputs[best]])
    }

    fn score(&self, output: i64) -> i64 {
        (((output >> 4) * i64::from(self.judge.gain)) >> 4) + i64::from(self.judge.offset)
    }

    fn verdict(&self, [x, y, width, weight]: Cluster) -> Found {
        let (mut pose, mut look) = self.look([x, y, width, 0]);
        if let first @ -8192.. = look[2] {
            (pose, look) = self.look(pose);
            look[2] = (first + 3 * look[2]) >> 2;
        }
        let [shape, class, output] = look;
        let height = pose[2] * i64::from(self.settings.height) / i64::from(self.settings.width);
        let sizes = [grown(pose[2], shape), grown(height.min(65_535), -shape)];
        let [(left, width), (top, height)] = [0, 1].map(|axis| {
            let (start, end) = (self.region[axis], self.region[axis] + self.region[axis + 2]);
            let [first, last] = [-1, 1].map(|side| (2 * pose[axis] + side * sizes[axis] + 8) >> 4);
            let first = first.clamp(start, end - 1);
            (first, (last.min(end) - first).max(1))
        });
        [
            left,
            top,
            width,
            height,
            (self.score(output) + box_score(&self.settings, weight)).clamp(-1 << 23, (1 << 23) - 1),
            class,
        ]
    }

    /// The boxes that stand once it has seen `clusters` in order, best first.
    pub fn of(&self, clusters: &[Cluster]) -> Vec<Found> {
        let mut standing = Vec::<Found>::new();
        for &cluster in clusters {
            let is_beaten = |new: &Found, least: i64| {
                standing
                    .iter()
                    .any(|old| old[4] >= least && overlaps(old, new))
            };
            if is_beaten(&rect(&self.settings, cluster), self.score(3 * 4096)) {
                continue;
            }
            let new = self.verdict(cluster);
            if !is_beaten(&new, new[4]) {
                standing.retain(|old| !overlaps(old, &new));
                standing.push(new);
                standing.sort_by_key(|found| -found[4]);
            }
        }
        standing
    }
}
