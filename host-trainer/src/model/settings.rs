//! What can be changed in a finished model, without training it again.

use super::places::Places;
use super::sections::Sections;
use super::trained::Trained;
use crate::base::error::{OptionFault, Result};
use crate::base::text::{listed, quoted};
use crate::data::{FrontEnd, pictures::Regions};
use tinyvote_firmware::Score;
use tinyvote_format::{ClassId, Kind, Outline, Task, layout::header::tag, limits, write};

/// Changes to a model. What is `None` stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The least score of a box that a detector reports by default. For novelty it is the distance
    /// beyond which an input is novel; for two classes, the log-odds that the one which is not idle
    /// needs, or else the second; and for more, the score below which an answer is unsure.
    pub threshold: Option<Score>,
    /// The samples of a signal from one answer to the next.
    pub hop: Option<usize>,
    /// Each answer of a signal is replaced by the vote of the last so many, from 1 to 8.
    pub smooth: Option<u8>,
    /// The regions of a classifier of pictures, in place of any that it has.
    pub regions: Option<Regions>,
    /// The lines and zones of a detector, in place of any that it has.
    pub places: Option<Places>,
    /// Whether a detector's camera is fixed, so that the still parts of its frames are skipped. A
    /// detector's first line or zone switches this on.
    pub skip_still: Option<bool>,
    /// A class starts when this many of the last `of` answers gave it.
    pub needed: Option<u8>,
    /// From `needed` to 32.
    pub of: Option<u8>,
    /// It ends after this many answers in a row without it.
    pub release: Option<u16>,
    /// The name of the class that means that nothing is happening, and so starts no event.
    pub idle: Option<String>,
}

impl Settings {
    /// Whether they change when a class starts or ends.
    pub(crate) fn moves_trigger(&self) -> bool {
        self.needed.or(self.of).or(self.smooth).is_some()
            || self.release.is_some()
            || self.idle.is_some()
    }
}

impl Trained {
    /// This model with these `settings`. Any setting drops its signature.
    pub fn configured(&self, settings: &Settings) -> Result<Self> {
        let mut trained = self.clone();
        if let Some(hop) = settings.hop {
            trained = trained.with_hop(hop)?;
            // The answers that vote together span no longer than before, or they outvote a short event.
            if let Kind::Signal { hop: old, .. } = self.model().kind()
                && let smooth @ 2.. = self.model().trigger()?.smooth
                && hop > usize::from(old)
            {
                let smooth = Some((usize::from(smooth) * usize::from(old) / hop).max(1) as u8);
                trained = trained.with_trigger(&Settings {
                    smooth,
                    ..Settings::default()
                })?;
            }
        }
        if let Some(regions) = &settings.regions {
            trained = trained.with_regions(regions)?;
        }
        if settings.places.is_some() || settings.skip_still.is_some() {
            trained = trained.with_places(settings)?;
        }
        if settings.moves_trigger() {
            trained = trained.with_trigger(settings)?;
        }
        match settings.threshold {
            Some(threshold) if self.is_detector() => trained.with_threshold(threshold),
            Some(threshold) => trained.with_cut(threshold),
            None => Ok(trained),
        }
    }

    fn with_hop(&self, hop: usize) -> Result<Self> {
        let Ok(FrontEnd::Signal(mut signal)) = self.inputs().map(|it| it.front_end) else {
            return Err(OptionFault::Unused {
                options: vec!["hop"],
                only_for: "models of a signal",
            }
            .into());
        };
        signal.check_hop(hop)?;
        signal.hop = hop;
        Sections::of(self)?
            .with(tag::SIGNAL, signal.section())
            .finish()
    }

    fn with_places(&self, settings: &Settings) -> Result<Self> {
        let has = |outline| {
            (settings.places.iter().flat_map(|it| &it.each)).any(|it| it.outline == outline)
        };
        let given = [
            ("line", has(Outline::Line)),
            ("zone", has(Outline::Zone)),
            (
                "no_places",
                settings
                    .places
                    .as_ref()
                    .is_some_and(|it| it.each.is_empty()),
            ),
            ("skip_still", settings.skip_still.is_some()),
        ];
        OptionFault::refuse(
            given.map(|(option, is)| (option, is && !self.is_detector())),
            "detectors",
        )?;
        let old = Places::of(&self.model());
        let mut places = settings.places.clone().unwrap_or_else(|| old.clone());
        places.frame = places
            .frame
            .or(old.frame)
            .filter(|_| !places.each.is_empty());
        places.check()?;
        let is_first = old.each.is_empty() && !places.each.is_empty();
        let skips_still =
            (settings.skip_still).unwrap_or(is_first || self.model().places()?.skips_still);
        let is_needed = skips_still || !places.each.is_empty();
        self.with_section(tag::PLACES, is_needed.then(|| places.section(skips_still)))
    }

    fn with_trigger(&self, settings: &Settings) -> Result<Self> {
        let model = self.model();
        let given = [
            ("needed", settings.needed.is_some()),
            ("of", settings.of.is_some()),
            ("release", settings.release.is_some()),
            ("idle", settings.idle.is_some()),
            ("smooth", settings.smooth.is_some()),
        ];
        if !matches!(model.task(), Task::Classes | Task::Novelty) {
            OptionFault::refuse(given, "models that give classes or boxes")?;
        }
        OptionFault::refuse([("idle", given[3].1 && self.is_detector())], "classifiers")?;
        let is_signal = matches!(model.kind(), Kind::Signal { .. });
        OptionFault::refuse([("smooth", given[4].1 && !is_signal)], "models of a signal")?;
        OptionFault::count(
            "smooth",
            settings.smooth.map(usize::from),
            limits::SMOOTHED_ANSWERS,
        )?;
        let mut trigger = model.trigger()?;
        trigger.smooth = settings.smooth.unwrap_or(trigger.smooth);
        OptionFault::count(
            "needed",
            settings.needed.map(usize::from),
            limits::TRIGGER_ANSWERS,
        )?;
        OptionFault::count("of", settings.of.map(usize::from), limits::TRIGGER_ANSWERS)?;
        OptionFault::count(
            "release",
            settings.release.map(usize::from),
            u16::MAX.into(),
        )?;
        trigger.needed =
            (settings.needed).unwrap_or(trigger.needed.min(settings.of.unwrap_or(u8::MAX)));
        trigger.of = settings.of.unwrap_or(trigger.of.max(trigger.needed));
        trigger.release = settings.release.unwrap_or(trigger.release);
        if !trigger.is_valid() {
            Err(OptionFault::Above("needed", "of"))?;
        }
        if let Some(name) = &settings.idle {
            let class = model.classes().position(|it| it == name);
            let classes = listed(model.classes().map(quoted), "or");
            OptionFault::check(class.is_some(), "idle", classes)?;
            trigger.idle = class.map(|it| ClassId(it as u16));
        }
        self.with_section(tag::TRIGGER, Some(write::record(&trigger)))
    }

    /// This model with the section `tag` replaced, or removed.
    pub(crate) fn with_section(&self, tag: u8, section: Option<Vec<u8>>) -> Result<Self> {
        let mut sections = Sections::of(self)?.into_map();
        match section {
            Some(section) => sections.insert(tag, section),
            None => sections.remove(&tag),
        };
        Ok(Self::from_bytes(write::file(&sections))?)
    }

    fn with_regions(&self, regions: &Regions) -> Result<Self> {
        let size = self
            .inputs()
            .ok()
            .and_then(|it| it.front_end.picture_size());
        OptionFault::refuse([("region", size.is_none())], "classifiers of pictures")?;
        let frame = regions.frame.or(Regions::of(&self.model()).frame);
        let regions = &Regions {
            frame,
            ..regions.clone()
        };
        regions.check()?;
        self.with_section(
            tag::REGIONS,
            (!regions.each.is_empty()).then(|| regions.section()),
        )
    }
}
