//! Puts one view together: a piece of a scene, with objects and decoys from other photos pasted onto it.
//! The decoys are pieces of background, so that a pasted edge tells nothing.

use super::album::Photo;
use super::geometry::{REACH, SHRINK, size};
use super::render::{Canvas, Cutting, Light, Piece, Point, SIDE};
use super::views::{View, Views, whole};
use crate::data::pictures::boxes::Area;
use crate::learn::nn::centres::Target;
use crate::learn::nn::fully_convolutional::Batch;
use crate::learn::random::Random;

/// The share of the views that are of a random place, and not of an object.
const ELSEWHERE: f32 = 0.2;
/// The share of those that go on from each level to the next. A coarse level has few pixels, but
/// unless it is seen without an object too, whole scenes are taken for large objects.
const COARSER: f32 = 0.45;
/// The octaves by which a scene is zoomed either way, and by which it is stretched.
const ZOOM: f32 = 0.9;
const STRETCH: f32 = 0.25;
/// The degrees by which a scene and a crop are rolled. With a tilt, this share is rolled by up to that.
const ROLLS: [f32; 2] = [8.0, 18.0];
const TILTED: f32 = 0.6;
/// How much the light changes, and how much noise is added, for scenes and for crops.
const HARSHNESS: [f32; 2] = [0.75, 2.0];
const GRAIN: [f32; 2] = [0.6, 1.4];
/// The share of the dim views of crops whose black is lifted, as by haze or glare.
const VEILED: f32 = 0.4;
/// The octaves by which the saturation changes, and the share by which each colour does. They are
/// small, since colour often tells classes apart.
const COLOURS: (f32, f32) = (0.4, 0.06);
/// An object up to this many times the reach is ignored, and so is one under this share of the
/// smallest box. A larger one is background, since it is found in a coarser level.
const IGNORED: (f32, f32) = (1.4, 0.55);
/// The share of an object that must be in view for it to be ignored, and for it to count.
const IN_VIEW: (f32, f32) = (0.2, 0.65);
/// A pasted piece may hide this share of an object, and has this many tries at a place.
const HIDDEN: (f32, usize) = (0.2, 6);
/// The most objects that are pasted onto a view of a scene, and onto a background for crops.
const PASTED: [usize; 2] = [3, 10];
/// The share of the views of crops that are small frames: a crop alone, or as little of a background.
const SMALL_FRAMES: (f32, f32) = (0.22, 0.33);
/// The share of the pieces that are pasted onto a scene which are decoys.
const DECOYS: f32 = 0.15;
/// The share of the decoys that are look-alikes, and that of the others that are hard negatives.
const LOOK_ALIKES: f32 = 0.3;
const HARD_DECOYS: f32 = 0.6;
/// The share of the pasted crops that are close-ups, whose parts must not be taken for wholes.
const CLOSE_UPS: f32 = 0.12;

fn octaves(random: &mut Random, least: f32, most: f32) -> f32 {
    libm::exp2f(random.between(least, most))
}

/// From `least` to `most`, with each octave as likely.
fn sized(random: &mut Random, least: f32, most: f32) -> f32 {
    least * octaves(random, 0.0, libm::log2f(most / least))
}

fn within(area: &Area, random: &mut Random) -> Point {
    (
        area.x + random.between(0.0, area.width),
        area.y + random.between(0.0, area.height),
    )
}

/// One view that is being put together.
struct Easel<'a> {
    views: &'a Views<'a>,
    random: &'a mut Random,
    canvas: &'a mut Canvas,
    view: View,
    /// Whether it is for crops. They say nothing of the light that a camera will meet, so theirs is harsher.
    is_staged: bool,
    /// What the light of every piece is multiplied by, and what is then added.
    exposure: f32,
    veil: f32,
}

impl Views<'_> {
    /// Paints a view on `canvas`, and appends it to `batch`.
    pub fn draw(&self, random: &mut Random, canvas: &mut Canvas, batch: &mut Batch) -> View {
        let (photo, area) = self.object(random);
        let is_staged = !self.album.training[photo].is_scene;
        let exposure = match random.chance(if is_staged { 0.33 } else { 0.05 }) {
            true => octaves(random, -2.5, 0.0),
            false => 1.0,
        };
        let veil = match is_staged && random.chance(VEILED) {
            true => random.between(0.0, 0.7) * (1.0 - exposure),
            false => 0.0,
        };
        let mut easel = Easel {
            views: self,
            random,
            canvas,
            view: View::default(),
            is_staged,
            exposure,
            veil,
        };
        match is_staged {
            true => easel.stage(photo, area),
            false => easel.scene(photo, area),
        }
        let view = easel.view;
        let grain = GRAIN[usize::from(is_staged)] * random.between(-0.03, 0.025).max(0.0);
        canvas.finish(
            &self.noise[random.below(5 * SIDE * SIDE)..],
            grain * exposure.sqrt() + 0.001,
            batch.push(canvas.size, self.album.channels),
        );
        view
    }
}

impl Easel<'_> {
    fn photo(&self, index: usize) -> &Photo {
        &self.views.album.training[index]
    }

    fn light(&mut self, side: f32) -> Light {
        let (random, harshness) = (&mut *self.random, HARSHNESS[usize::from(self.is_staged)]);
        let gain = libm::exp2f(random.peaked(0.6) * harshness);
        let slope = harshness * 0.3 / side;
        Light {
            curve: random.peaked(0.45) * harshness,
            saturation: libm::exp2f(random.peaked(COLOURS.0)),
            gains: [(); 3].map(|()| self.exposure * gain * (1.0 + random.peaked(COLOURS.1))),
            slope: (random.peaked(slope), random.peaked(slope)),
            offset: self.veil
                + self.exposure
                    * ((1.0 - gain) * random.between(0.15, 0.6) + random.peaked(0.05) * harshness),
        }
    }

    /// `photo` in a random pose and light, at this `zoom`. The light changes over about `side` pixels.
    fn piece(&mut self, photo: usize, anchor: Point, zoom: f32, side: f32) -> Piece {
        let (album, light) = (self.views.album, self.light(side));
        let mut classes = self
            .photo(photo)
            .objects
            .iter()
            .filter_map(|object| object.class);
        let (mirrors, random) = (classes.all(|class| album.mirrors[class]), &mut *self.random);
        let (tilt, usual) = (
            f32::from(album.settings.tilt),
            ROLLS[usize::from(self.is_staged)],
        );
        let roll = match tilt > 0.0 && random.chance(TILTED) {
            true => random.between(-tilt, tilt),
            false => random.peaked(usual) * f32::from(random.chance(0.7)),
        };
        let stretch = libm::exp2f(random.peaked(STRETCH));
        let [across, down] = [mirrors, album.flips].map(|turns| {
            if turns && random.chance(0.5) {
                -zoom
            } else {
                zoom
            }
        });
        Piece {
            photo,
            anchor,
            at: (0.0, 0.0),
            scale: (across * stretch, down / stretch),
            roll: roll.to_radians(),
            is_blurred: side > 28.0 && random.chance(if self.is_staged { 0.2 } else { 0.05 }),
            light,
            cutting: None,
        }
    }

    /// A zoom that is near the one at which a scan meets an object of this `size`.
    fn zoom_for(&mut self, size: f32) -> f32 {
        let mut zoom = libm::exp2f(self.random.peaked(ZOOM));
        // Near the reach, either level may be the one that finds it.
        let reach = REACH * self.random.between(0.75, 1.05);
        while size * zoom > reach {
            zoom /= f32::from(SHRINK);
        }
        zoom
    }

    /// A random place in a random scene, at about `zoom`.
    fn anywhere(&mut self, zoom: f32, side: f32) -> Piece {
        let photo = self.views.scenes[self.random.below(self.views.scenes.len())];
        let anchor = within(&whole(self.photo(photo)), self.random);
        let zoom = match self.is_staged {
            true => zoom * octaves(self.random, -2.4, 0.9),
            false => {
                let (mut zoom, side) = (zoom, size(&whole(self.photo(photo))));
                while side * zoom > REACH && self.random.chance(COARSER) {
                    zoom /= f32::from(SHRINK);
                }
                zoom * libm::exp2f(self.random.peaked(ZOOM))
            }
        };
        self.piece(photo, anchor, zoom, side)
    }

    /// Starts a canvas of up to `most` pixels a side with `piece`. Its anchor is in view, and its photo
    /// fills the canvas.
    fn begin(&mut self, mut piece: Piece, most: Point) {
        let photo = whole(self.photo(piece.photo));
        let mut axis = |anchor: f32, length: f32, scale: f32, most: f32| {
            let side = (length * scale.abs())
                .min(most)
                .round()
                .clamp(4.0, SIDE as f32);
            let half = (side / scale.abs()).min(length) / 2.0;
            let centre = (anchor + self.random.between(-0.8, 0.8) * half)
                .min(length - half)
                .max(half);
            (side as usize, centre)
        };
        let (width, x) = axis(piece.anchor.0, photo.width, piece.scale.0, most.0);
        let (height, y) = axis(piece.anchor.1, photo.height, piece.scale.1, most.1);
        self.canvas
            .clear((width, height), self.views.album.channels);
        (piece.anchor, piece.at) = ((x, y), self.canvas.area().centre());
        let is_new = self.views.look_alikes.binary_search(&piece.photo).is_err();
        self.paint(piece, is_new);
    }

    fn paint(&mut self, piece: Piece, is_new: bool) {
        let (views, frame) = (self.views, self.canvas.area());
        let photo = &views.album.training[piece.photo];
        self.canvas.paint(views.album, &piece);
        self.view
            .pieces
            .push((piece, is_new && photo.objects.is_empty()));
        let shown = piece
            .cutting
            .map_or(Some(frame), |it| piece.place(&it.area).cut_to(&frame));
        for object in &photo.objects {
            let whole = piece.place(&object.area);
            let Some(area) = shown.and_then(|shown| whole.cut_to(&shown)) else {
                continue;
            };
            let (share, size) = (
                area.width * area.height / (whole.width * whole.height),
                size(&whole),
            );
            let counts =
                share >= IN_VIEW.1 && (IGNORED.1 * views.least..=REACH * 1.1).contains(&size);
            if share >= IN_VIEW.0 && size <= IGNORED.0 * REACH {
                let class = object.class.filter(|_| counts);
                self.view.targets.push(Target { area, class });
            }
        }
    }

    /// Pastes this `area` of `piece` where it hides little, if there is such a place.
    fn paste(&mut self, mut piece: Piece, area: Area, is_new: bool) {
        let hardness = sized(self.random, 1.3, 6.0);
        piece.cutting = Some(Cutting { area, hardness });
        // Most of it is in view.
        let (frame, own) = (self.canvas.area(), piece.place(&area));
        let side = |frame: f32, own: f32| (frame - own / 2.0).max(frame / 2.0);
        let inside = Area::around(
            frame.centre(),
            side(frame.width, own.width),
            side(frame.height, own.height),
        );
        for _ in 0..HIDDEN.1 {
            piece.at = within(&inside, self.random);
            let covered = piece.place(&area);
            let is_clear = |Target { area, .. }: &Target| {
                area.shared(&covered) <= HIDDEN.0 * area.width * area.height
            };
            if self.view.targets.iter().all(is_clear) {
                return self.paint(piece, is_new);
            }
        }
    }

    /// `area` with a random margin, which is up to `most` of each side.
    fn with_margin(&mut self, area: &Area, least: f32, most: f32) -> Area {
        let [left, right, top, bottom] = [(); 4].map(|()| self.random.between(least, most));
        Area::between(
            (area.x - left * area.width, area.y - top * area.height),
            (
                area.x + (1.0 + right) * area.width,
                area.y + (1.0 + bottom) * area.height,
            ),
        )
    }

    /// The crop `photo`, whose object is in `area`, at any size that a level finds.
    fn crop(&mut self, photo: usize, area: &Area) -> Piece {
        // Small ones are harder, and take less room.
        let most = if self.random.chance(0.3) {
            REACH / 2.0
        } else {
            REACH
        };
        let side = sized(self.random, self.views.least * 0.9, most);
        self.piece(photo, area.centre(), side / size(area), side)
    }

    fn paste_object(&mut self) {
        let (photo, area) = self.views.object(self.random);
        if self.photo(photo).is_scene {
            let zoom = self.zoom_for(size(&area));
            let piece = self.piece(photo, area.centre(), zoom, size(&area) * zoom);
            let cutting = self.with_margin(&area, 0.2, 0.8);
            return self.paste(piece, cutting, true);
        }
        self.paste_crop(photo, &area);
    }

    fn paste_crop(&mut self, photo: usize, area: &Area) {
        let (piece, around) = (self.crop(photo, area), self.with_margin(area, 0.15, 1.0));
        // A little past a tight crop, its edge goes on.
        let bounds = self.with_margin(&whole(self.photo(photo)), 0.03, 0.14);
        self.paste(piece, around.cut_to(&bounds).unwrap_or(bounds), false);
    }

    /// Now and then a look-alike, with a box in its middle of the size of some object's.
    fn look_alike(&mut self) -> Option<(usize, Area)> {
        let all = &self.views.look_alikes;
        (!all.is_empty() && self.random.chance(LOOK_ALIKES)).then(|| {
            let photo = all[self.random.below(all.len())];
            let (Area { width, height, .. }, bounds) =
                (self.views.object(self.random).1, whole(self.photo(photo)));
            let area = Area::around(bounds.centre(), width, height);
            (photo, area.cut_to(&bounds).unwrap_or(bounds))
        })
    }

    fn paste_decoy(&mut self) {
        if let Some((photo, area)) = self.look_alike() {
            return self.paste_crop(photo, &area);
        }
        let hard = &self.views.hard_negatives;
        let is_new = hard.is_empty() || self.random.chance(1.0 - HARD_DECOYS);
        let (piece, side) = if is_new {
            let side = sized(self.random, self.views.least, REACH);
            let piece = self.anywhere(1.0, side);
            (piece, side / piece.zoom())
        } else {
            let mut piece = hard[self.random.below(hard.len())];
            let zoom = libm::exp2f(self.random.peaked(0.25));
            let mirror = if self.views.album.mirrors[0] && self.random.chance(0.5) {
                -1.0
            } else {
                1.0
            };
            piece.scale = (piece.scale.0 * zoom * mirror, piece.scale.1 * zoom);
            piece.roll = (piece.roll + self.random.peaked(0.15)) * mirror;
            (piece, piece.cutting.map_or(0.0, |it| it.area.width))
        };
        let area = self.with_margin(&Area::around(piece.anchor, side, side), 0.15, 0.6);
        self.paste(piece, area, is_new);
    }

    /// A view of the scene `photo` with the object in `area`, or else of any place.
    fn scene(&mut self, photo: usize, area: Area) {
        let piece = match self.random.chance(ELSEWHERE) {
            true => self.anywhere(1.0, SIDE as f32),
            false => {
                let zoom = self.zoom_for(size(&area));
                self.piece(photo, area.centre(), zoom, SIDE as f32)
            }
        };
        self.begin(piece, (SIDE as f32, SIDE as f32));
        let most = PASTED[0] * usize::from(self.views.pastes_on_scenes);
        for _ in 0..self.random.below(most + 1) {
            match self.random.chance(DECOYS) {
                true => self.paste_decoy(),
                false => self.paste_object(),
            }
        }
    }

    /// A view for the crop `photo` with the object in `area`: many crops on a background, or a small frame.
    fn stage(&mut self, photo: usize, area: Area) {
        let (kind, mut ground) = (
            self.random.between(0.0, 1.0),
            self.anywhere(1.0, SIDE as f32),
        );
        if self.random.chance(0.18) {
            // A plain wall.
            ground.light.gains = ground.light.gains.map(|gain| gain / 16.0);
            ground.light.offset = self.exposure * self.random.between(0.0, 1.0);
        }
        let crop = self.crop(photo, &area);
        let bounds = crop.place(&whole(self.photo(photo)));
        if kind < SMALL_FRAMES.0 {
            return self.begin(crop, (SIDE as f32, SIDE as f32));
        } else if kind < SMALL_FRAMES.0 + SMALL_FRAMES.1 {
            if let Some((photo, area)) = self.look_alike() {
                ground = self.crop(photo, &area);
            }
            return self.begin(ground, (bounds.width, bounds.height));
        }
        self.begin(ground, (SIDE as f32, SIDE as f32));
        if self.random.chance(CLOSE_UPS) {
            let side = REACH * IGNORED.0 * octaves(self.random, 0.1, 1.4);
            let (piece, bounds) = (
                self.piece(photo, area.centre(), side / size(&area), side),
                whole(self.photo(photo)),
            );
            self.paste(piece, bounds, true);
        }
        (0..self.random.below(PASTED[1])).for_each(|_| self.paste_decoy());
        (0..self.random.below(PASTED[1] + 1)).for_each(|_| self.paste_object());
    }
}
