//! Where one object is and how it moves: a Kalman filter of constant velocity.
//!
//! Lengths are in sixteenths of a pixel, and times in milliseconds, of which 1,024 stand for a
//! second. All noise grows with the object's size, so one covariance serves both axes, in 256ths of
//! the variance of a box's centre.

use crate::input::frame::Rect;

pub const PIXEL: i32 = 16;
const SECOND_BITS: u32 = 10;
const ONE: i32 = 256;
/// The standard deviation of a box's centre, in 256ths of the mean of its sides.
const CENTRE_NOISE: i32 = 24;
/// The variance of a new object's velocity, and what a second adds to that of any velocity and place.
const NEW_SPEED: i32 = 240 * ONE;
const ACCELERATION: i32 = 24 * ONE;
const JOLT: i32 = 5 * ONE;
/// The least share of a new box in the size, in 256ths, and what a second adds to it.
const SIZE_GAIN: i32 = 100;
const SIZE_DRIFT: i32 = 200;
/// The 256ths of a doubling by which a box's width and height may stray, as a standard deviation.
const WIDTH_NOISE: i32 = 150;
const HEIGHT_NOISE: i32 = 50;
/// The variance of the centre of a box that may be of two objects, or of a part of one.
const UNCLEAR: i32 = 3 * ONE;
/// What a doubling of a forecast's variance costs a match: twice its natural logarithm, for two axes.
const DOUBT: i32 = 355;
/// No box matches beyond this many standard deviations.
const GATE: i32 = 5;
/// The most that a variance, a velocity or a place may be, so that their products fit.
const LARGEST: i32 = 1 << 21;

/// The logarithm of `value` to base 2, in 256ths, and straight between the powers.
fn log2(value: i32) -> i32 {
    let value = value.max(1);
    let whole = value.ilog2();
    ONE * (whole as i32 - 1) + ((value << (30 - whole)) >> 22)
}

/// `a` times `b`, less so many `bits`.
fn scaled(a: i32, b: i32, bits: u32) -> i32 {
    let product = (i64::from(a) * i64::from(b)) >> bits;
    product.clamp((-LARGEST).into(), LARGEST.into()) as i32
}

/// A box, as it is compared with tracks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    centre: [i32; 2],
    /// The logarithms of its sides, in 32nds of their noise.
    shape: [i16; 2],
}

fn centre(rect: Rect) -> [i32; 2] {
    let middle = |edge: u16, side: u16| PIXEL * i32::from(edge) + PIXEL / 2 * i32::from(side);
    [middle(rect.x, rect.width), middle(rect.y, rect.height)]
}

fn size(rect: Rect) -> [i32; 2] {
    [rect.width, rect.height].map(|side| PIXEL * i32::from(side.max(1)))
}

impl Spot {
    pub fn of(rect: Rect) -> Self {
        Self::new(centre(rect), size(rect))
    }

    #[inline(always)]
    fn new(centre: [i32; 2], [width, height]: [i32; 2]) -> Self {
        let steps = |side: i32, noise: i32| ((log2(side) * (ONE * ONE / noise)) >> 11) as i16;
        let shape = [steps(width, WIDTH_NOISE), steps(height, HEIGHT_NOISE)];
        Self { centre, shape }
    }
}

/// Where a track expects its next box.
pub struct Forecast {
    spot: Spot,
    /// How far away the centre may be, and 2^20 over its standard deviation.
    reach: i32,
    sharpness: i32,
    /// What that vagueness costs any match.
    doubt: i32,
}

impl Forecast {
    /// Twice the negative log-likelihood of `seen`, in 256ths, unless it is too far away.
    #[inline(always)]
    pub fn cost(&self, seen: &Spot) -> Option<i32> {
        let own = &self.spot;
        let (across, down) = (
            seen.centre[0] - own.centre[0],
            seen.centre[1] - own.centre[1],
        );
        if across.abs().max(down.abs()) > self.reach {
            return None;
        }
        // All four are in 32nds of their standard deviations.
        let (across, down) = (
            (across * self.sharpness) >> 15,
            (down * self.sharpness) >> 15,
        );
        let wider = i32::from(seen.shape[0]) - i32::from(own.shape[0]);
        let taller = i32::from(seen.shape[1]) - i32::from(own.shape[1]);
        Some(((across * across + down * down + wider * wider + taller * taller) >> 2) + self.doubt)
    }
}

/// An object's box and velocity.
#[derive(Clone, Copy, Debug)]
pub struct Motion {
    pub centre: [i32; 2],
    pub size: [i32; 2],
    /// The centre of its last box, which unlike its own does not run on when it stops.
    pub seen: [i32; 2],
    velocity: [i32; 2],
    /// The variance of the centre, its covariance with the velocity, and the velocity's variance.
    covariance: [i32; 3],
}

impl Motion {
    pub const NONE: Self = Self {
        centre: [0; 2],
        size: [0; 2],
        seen: [0; 2],
        velocity: [0; 2],
        covariance: [0; 3],
    };

    pub fn new(rect: Rect) -> Self {
        Self {
            centre: centre(rect),
            size: size(rect),
            seen: centre(rect),
            velocity: [0; 2],
            covariance: [ONE, 0, NEW_SPEED],
        }
    }

    /// Where the centre will be in `ms`, or was.
    pub fn moved(&self, ms: i32) -> [i32; 2] {
        let along = |at: i32, speed| (at + scaled(speed, ms, SECOND_BITS)).clamp(-LARGEST, LARGEST);
        let ([x, y], [across, down]) = (self.centre, self.velocity);
        [along(x, across), along(y, down)]
    }

    /// What is known of it if, `ms` ago, it stopped or turned: that is, nothing of its velocity.
    #[inline(never)]
    pub fn turned(&self, ms: u16) -> Self {
        let mut turned = Self {
            centre: self.moved(-i32::from(ms)),
            velocity: [0; 2],
            covariance: [ONE, 0, NEW_SPEED],
            ..*self
        };
        turned.predict(ms);
        turned
    }

    #[inline(never)]
    pub fn predict(&mut self, ms: u16) {
        let over = |rate: i32| scaled(rate, ms.into(), SECOND_BITS);
        let [place, both, speed] = self.covariance;
        let faster = over(ACCELERATION);
        let drift = over(speed + faster / 2);
        self.centre = self.moved(ms.into());
        self.covariance = [
            place + over(2 * both + drift + JOLT),
            both + drift,
            speed + faster,
        ]
        .map(|variance| variance.min(LARGEST));
    }

    #[inline(never)]
    pub fn forecast(&self) -> Forecast {
        let variance = (self.covariance[0] + ONE).max(ONE);
        let noise = (((self.size[0] + self.size[1]) / 2 * CENTRE_NOISE) >> 8).max(PIXEL / 2);
        let spread = scaled(noise, (variance as u32).isqrt() as i32, 4).max(1);
        Forecast {
            spot: Spot::new(self.centre, self.size),
            reach: GATE * spread,
            sharpness: (1 << 20) / spread,
            doubt: (log2(variance) - log2(ONE)) * DOUBT / ONE,
        }
    }

    /// Whether it is moving out of a frame of this size, and a quarter of it is out already.
    #[inline(never)]
    pub fn is_leaving(&self, (width, height): (u16, u16)) -> bool {
        let is_out = |middle: i32, side: i32, speed: i32, edge: u16| {
            (speed < 0 && middle < side / 4)
                || (speed > 0 && middle > PIXEL * i32::from(edge) - side / 4)
        };
        let ([x, y], [across, down]) = (self.centre, self.velocity);
        is_out(x, self.size[0], across, width) || is_out(y, self.size[1], down, height)
    }

    /// Whether its middle is in `rect`.
    #[inline(always)]
    pub fn is_within(&self, rect: Rect) -> bool {
        let (centre, size) = (centre(rect), size(rect));
        2 * (self.centre[0] - centre[0]).abs() < size[0]
            && 2 * (self.centre[1] - centre[1]).abs() < size[1]
    }

    /// Takes in `rect`, which comes `ms` after the last, and may be of two objects or of a part of one.
    #[inline(never)]
    pub fn correct(&mut self, rect: Rect, ms: u16, is_unclear: bool) {
        let [place, both, speed] = self.covariance;
        let noise = if is_unclear { UNCLEAR } else { ONE };
        let gain = |variance: i32| variance * ONE / (place + noise).max(ONE);
        let (follow, turn) = (gain(place), gain(both));
        let resize =
            (SIZE_GAIN + scaled(SIZE_DRIFT, ms.into(), SECOND_BITS)).min(ONE) * ONE / noise;
        self.seen = centre(rect);
        for axis in 0..2 {
            let surprise = self.seen[axis] - self.centre[axis];
            self.centre[axis] += scaled(surprise, follow, 8);
            self.velocity[axis] = scaled(self.velocity[axis] + scaled(surprise, turn, 8), 1, 0);
            self.size[axis] += scaled(size(rect)[axis] - self.size[axis], resize, 8);
        }
        self.covariance = [
            scaled(follow, noise, 8),
            scaled(turn, noise, 8),
            (speed - scaled(turn, both, 8)).max(0),
        ];
    }

    /// The part of its box around `centre` that is right of and below the origin.
    pub fn rect(&self, centre: [i32; 2]) -> Rect {
        let pixels = |at: i32| ((at + PIXEL / 2) / PIXEL).clamp(0, u16::MAX.into()) as u16;
        let span = |middle: i32, side: i32| (pixels(middle - side / 2), pixels(middle + side / 2));
        let ((x, right), (y, bottom)) =
            (span(centre[0], self.size[0]), span(centre[1], self.size[1]));
        Rect {
            x,
            y,
            width: right.saturating_sub(x),
            height: bottom.saturating_sub(y),
        }
    }
}
