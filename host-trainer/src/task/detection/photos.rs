//! How a detector does on photos whose objects are marked.

use super::curve::{Outcomes, Point};
use super::matching::{Verdict, verdicts};
use super::survey::{Remarks, Survey};
use crate::base::error::{BoxFault, Error};
use crate::base::error::{OptionFault, Result};
use crate::base::progress::Progress;
use crate::base::text::{first_few, listed};
use crate::data::pictures::boxes::{Area, Labelled, Mark, Marked};
use crate::data::tidy;
use crate::data::{Note, pictures, table};
use crate::model::{Runner, ScanOptions, Trained};
use serde::Serialize;
use std::path::{Path, PathBuf};
use tinyvote_firmware::scan::Detection;
use tinyvote_firmware::{ClassId, Score};

/// The overlap that average precision asks of a box.
pub(crate) const TIGHT: f32 = 0.5;

/// How boxes are read, and which count.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BoxOptions {
    /// How a table of them is parsed.
    pub table: table::Options,
    /// The classes that count. By default they are the model's own where the boxes have them, and
    /// otherwise all. A model of one class finds them whatever they are called.
    pub classes: Vec<String>,
}

/// Objects found against false boxes, on photos whose objects are marked.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PhotoFigures {
    /// The photos.
    pub photos: usize,
    /// The objects in them.
    pub objects: usize,
    /// Further ones that do not count, being marked as difficult or as crowds.
    pub ignored: usize,
    /// The share of the objects that the threshold finds.
    pub found_pct: f64,
    /// What the threshold gives.
    #[serde(flatten)]
    pub chosen: Point,
    /// From 0 to 1, at an overlap of a half and whatever the threshold: the mean of the classes
    /// that have objects.
    pub average_precision: Option<f64>,
    /// Each class that counts, unless all boxes do.
    pub classes: Vec<ObjectFigures>,
    /// What other thresholds give, from the strictest down.
    pub curve: Vec<Point>,
    /// The strictest threshold for each whole percent of the objects that can be found.
    pub recalls: Vec<Point>,
    /// What the user should know.
    #[serde(skip)]
    pub remarks: Remarks,
    #[serde(skip)]
    pub(crate) reviews: Reviews,
}

/// The figures of one class of object.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ObjectFigures {
    /// What the boxes call it.
    pub name: String,
    /// Its objects.
    pub objects: usize,
    /// Those that the threshold finds.
    pub found: usize,
    /// Its boxes that are on no such object.
    pub false_boxes: usize,
    /// From 0 to 1, if it has objects.
    pub average_precision: Option<f64>,
}

/// What is needed to draw the photos.
#[derive(Clone, Debug)]
pub(crate) struct Reviews {
    pub photos: Vec<Review>,
    pub pictures: pictures::Options,
    /// The names of the model's objects.
    pub names: Vec<String>,
    pub model_id: u32,
}

/// What the threshold gives in one photo.
#[derive(Clone, Debug, Default)]
pub(crate) struct Review {
    pub path: PathBuf,
    pub found: Vec<Area>,
    pub missed: Vec<Mark>,
    pub ignored: Vec<Area>,
    pub boxes: Vec<(Detection, Verdict)>,
}

/// Objects and boxes that may match each other, with their outcomes so far.
#[derive(Default)]
struct Kind {
    name: Option<String>,
    /// With this, only objects of that name and boxes of this class belong.
    class: Option<ClassId>,
    loose: Outcomes,
    tight: Outcomes,
}

impl Kind {
    /// The kinds for a model's `own` objects, where these `classes` count.
    fn all(own: &[String], classes: &[String]) -> Result<Vec<Self>, OptionFault> {
        let kind = |name, class| Self {
            name,
            class,
            ..Self::default()
        };
        if own.len() == 1 || classes.is_empty() {
            let name = (!classes.is_empty()).then(|| listed(classes.to_vec(), "and"));
            return Ok(vec![kind(name, None)]);
        }
        let are_own = classes.iter().all(|class| own.contains(class));
        OptionFault::check(
            are_own,
            "class",
            format_args!("among the model's classes, {}", first_few(own)),
        )?;
        let wanted = (1..).zip(own).filter(|(_, name)| classes.contains(name));
        Ok(wanted
            .map(|(class, name)| kind(Some(name.clone()), Some(ClassId(class))))
            .collect())
    }

    fn add(&mut self, photo: &Marked, boxes: &[Detection], threshold: Score, review: &mut Review) {
        let marks = photo
            .objects
            .iter()
            .filter(|mark| self.class.is_none() || mark.class == self.name);
        let (ignored, marks): (Vec<_>, Vec<_>) = marks.partition(|mark| mark.ignored);
        let [ignored, objects] =
            [&ignored, &marks].map(|marks| Vec::from_iter(marks.iter().map(|mark| mark.area)));
        let is_own = |found: &Detection| self.class.is_none_or(|class| class == found.class);
        let boxes = Vec::from_iter(boxes.iter().copied().filter(is_own));
        let [loose, tight] =
            [Area::FOUND, TIGHT].map(|overlap| verdicts(&objects, &ignored, &boxes, overlap));
        self.loose.add_matched(objects.len(), &boxes, &loose);
        self.tight.add_matched(objects.len(), &boxes, &tight);

        let given = Vec::from_iter(
            boxes
                .into_iter()
                .zip(loose)
                .filter(|(found, _)| found.score >= threshold),
        );
        for (index, mark) in marks.into_iter().enumerate() {
            match given
                .iter()
                .any(|(_, verdict)| *verdict == Verdict::Right(index))
            {
                true => review.found.push(mark.area),
                false => review.missed.push(mark.clone()),
            }
        }
        review.ignored.extend(ignored);
        review.boxes.extend(given);
    }

    fn figures(&self, threshold: Score) -> Option<ObjectFigures> {
        let Point {
            found, false_boxes, ..
        } = self.loose.at(threshold);
        Some(ObjectFigures {
            name: self.name.clone()?,
            objects: self.loose.objects,
            found,
            false_boxes,
            average_precision: self.tight.average_precision(),
        })
    }
}

/// The photos, with the boxes that count for a model of `own` objects, and the classes of those.
fn read(
    (path, options): (&Path, &BoxOptions),
    pictures: &pictures::Options,
    own: &[String],
) -> Result<(Vec<Marked>, Vec<String>, Vec<Note>)> {
    let labelled = Labelled::read(path, &options.table, crate::data::Part::Test)?;
    if labelled.is_fitted() {
        OptionFault::refuse(
            pictures.given(),
            "a table of boxes or a recording, since a labelling tool's boxes are on the pictures as they are",
        )?;
    }
    let kinds = labelled.classes();
    let own = Vec::from_iter(own.iter().filter(|name| kinds.contains(name)).cloned());
    if !options.classes.is_empty() {
        let classes = Vec::from_iter(options.classes.iter().map(|class| tidy(class).into_owned()));
        let (photos, notes) = labelled.keep(&classes)?;
        return Ok((photos, classes, notes));
    }
    // Where only one class is named, boxes without a name are of it too.
    let (photos, mut notes) = labelled.keep(if kinds.len() > 1 { &own } else { &[] })?;
    if let ([kind], []) = (&kinds[..], &own[..]) {
        notes.push(Note::BoxesTaken(kind.clone()));
    } else if own.is_empty() && !kinds.is_empty() {
        return Err(Error::read(path, BoxFault::SeveralKinds(kinds)));
    } else if (1..kinds.len()).contains(&own.len()) {
        notes.push(Note::OtherBoxes {
            kinds,
            own: own.clone(),
        });
    }
    Ok((photos, own, notes))
}

/// Measures a detector on the photos that are marked at `path`: in a table of `file,x,y,w,h`, a
/// COCO JSON file, or a folder of COCO, Pascal VOC or YOLO labels.
pub fn on_photos(
    trained: &Trained,
    (path, reading): (&Path, &BoxOptions),
    options: &ScanOptions,
    runner: &mut dyn Runner,
    progress: &dyn Progress,
) -> Result<PhotoFigures> {
    let (options, names) = (&options.suited(trained), trained.objects());
    let mut survey = Survey::new(trained, options, runner)?;
    let (photos, classes, notes) = read((path, reading), &options.pictures, &names)?;
    let mut tally = Tally::new(&names, &classes, survey.threshold)?;
    survey.remarks.notes = notes;
    progress.begin("scanning", photos.len());
    for photo in &photos {
        let picture = options.pictures.open(&photo.path)?;
        let (width, height) = picture.layout().size();
        photo.check_size(width.into(), height.into())?;
        tally.add(photo, &survey.scan(&photo.path, &picture)?.boxes);
        progress.step();
    }
    Ok(PhotoFigures {
        remarks: survey.remarks,
        ..tally.figures(trained, options.pictures.clone())
    })
}

/// The boxes of some photos, matched with their objects.
pub(super) struct Tally {
    kinds: Vec<Kind>,
    reviews: Vec<Review>,
    threshold: Score,
}

impl Tally {
    /// For a model of its `own` objects, where these `classes` count.
    pub fn new(own: &[String], classes: &[String], threshold: Score) -> Result<Self, OptionFault> {
        Ok(Self {
            kinds: Kind::all(own, classes)?,
            reviews: Vec::new(),
            threshold,
        })
    }

    /// Adds a photo with all its `boxes`, best first.
    pub fn add(&mut self, photo: &Marked, boxes: &[Detection]) {
        let mut review = Review {
            path: photo.path.clone(),
            ..Review::default()
        };
        for kind in &mut self.kinds {
            kind.add(photo, boxes, self.threshold, &mut review);
        }
        self.reviews.push(review);
    }

    /// Those of all classes together.
    pub fn outcomes(&self) -> Outcomes {
        let each = self.kinds.iter().map(|kind| &kind.loose);
        Outcomes {
            objects: each.clone().map(|own| own.objects).sum(),
            boxes: each.flat_map(|own| own.boxes.clone()).collect(),
        }
    }

    /// The mean of the classes that have objects.
    pub fn average_precision(&self) -> Option<f64> {
        let each = Vec::from_iter(
            self.kinds
                .iter()
                .filter_map(|kind| kind.tight.average_precision()),
        );
        (!each.is_empty()).then(|| each.iter().sum::<f64>() / each.len() as f64)
    }

    /// The figures of `trained`, which saw the photos opened as `pictures` says.
    pub fn figures(self, trained: &Trained, pictures: pictures::Options) -> PhotoFigures {
        let outcomes = self.outcomes();
        let limits = [0, 1, 2, 3, 5, 10, 20, 30, 50, 100, 300, 1000];
        let mut curve = Vec::from(limits.map(|limit| outcomes.at(outcomes.threshold_for(limit))));
        curve.dedup_by_key(|point| (point.found, point.false_boxes));
        let chosen = outcomes.at(self.threshold);
        PhotoFigures {
            photos: self.reviews.len(),
            objects: outcomes.objects,
            ignored: self.reviews.iter().map(|review| review.ignored.len()).sum(),
            found_pct: chosen.found_pct(outcomes.objects),
            chosen,
            average_precision: self.average_precision(),
            classes: (self.kinds.iter())
                .filter_map(|kind| kind.figures(self.threshold))
                .collect(),
            curve,
            recalls: outcomes.recalls(),
            remarks: Remarks::default(),
            reviews: Reviews {
                photos: self.reviews,
                pictures,
                names: trained.objects(),
                model_id: trained.model().id(),
            },
        }
    }
}
