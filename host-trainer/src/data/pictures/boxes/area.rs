//! A box in a photo.

use tinyvote_firmware::scan::Rect;

/// A box in pixels, which may be fractional and may leave its photo.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
    /// The IoU from which a box finds an object. People draw boxes tighter or looser than a
    /// detector's window, so this is less than the usual half.
    pub const FOUND: f32 = 0.3;

    pub fn around((x, y): (f32, f32), width: f32, height: f32) -> Self {
        Self {
            x: x - width / 2.0,
            y: y - height / 2.0,
            width,
            height,
        }
    }

    pub fn between((left, top): (f32, f32), (right, bottom): (f32, f32)) -> Self {
        Self {
            x: left,
            y: top,
            width: right - left,
            height: bottom - top,
        }
    }

    /// The upright box around this one, once it is turned about its middle.
    pub(super) fn rotated(self, degrees: f32) -> Self {
        if degrees == 0.0 || self.width.min(self.height) < 0.0 {
            return self;
        }
        let (sin, cos) = libm::sincos(f64::from(degrees).to_radians());
        let side = |along: f32, across: f32| {
            (f64::from(along) * cos.abs() + f64::from(across) * sin.abs()) as f32
        };
        Self::around(
            self.centre(),
            side(self.width, self.height),
            side(self.height, self.width),
        )
    }

    /// Whether it is under a pixel wide or high, as a slip of the mouse leaves.
    pub(super) fn is_speck(&self) -> bool {
        (0.0..1.0).contains(&self.width.min(self.height))
    }

    pub fn centre(&self) -> (f32, f32) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    /// In a photo that is so many times as wide and as high.
    pub fn stretched(&self, across: f32, down: f32) -> Self {
        Self {
            x: self.x * across,
            y: self.y * down,
            width: self.width * across,
            height: self.height * down,
        }
    }

    /// The part of it that lies in `other`, if any does.
    pub fn cut_to(&self, other: &Self) -> Option<Self> {
        let end = |area: &Self| (area.x + area.width, area.y + area.height);
        let (a, b) = (end(self), end(other));
        let part = Self::between(
            (self.x.max(other.x), self.y.max(other.y)),
            (a.0.min(b.0), a.1.min(b.1)),
        );
        (part.width.min(part.height) > 0.0).then_some(part)
    }

    /// The square pixels that they share.
    pub fn shared(&self, other: &Self) -> f32 {
        let shared = |a: f32, a_size: f32, b: f32, b_size: f32| {
            ((a + a_size).min(b + b_size) - a.max(b)).max(0.0)
        };
        shared(self.x, self.width, other.x, other.width)
            * shared(self.y, self.height, other.y, other.height)
    }

    /// Intersection over union: the area that they share, over the area that they cover.
    pub fn iou(&self, other: &Self) -> f32 {
        let both = self.shared(other);
        both / (self.width * self.height + other.width * other.height - both)
    }

    /// Whether its middle lies in a photo of this size.
    pub(super) fn is_within(&self, width: u32, height: u32) -> bool {
        let (x, y) = self.centre();
        (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y)
    }

    /// Whether `found` counts as this object.
    pub fn is_found_by(&self, found: Rect) -> bool {
        self.iou(&found.into()) >= Self::FOUND
    }
}

impl From<Rect> for Area {
    fn from(rect: Rect) -> Self {
        Self {
            x: rect.x.into(),
            y: rect.y.into(),
            width: rect.width.into(),
            height: rect.height.into(),
        }
    }
}
