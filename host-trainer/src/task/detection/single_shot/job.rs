//! One run of training a single-shot detector.

use super::album::Album;
use super::learn::batches;
use super::shape::Mould;
use super::validate;
use super::views::Views;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::learn::nn::teacher::Teacher;
use crate::model::ScanOptions;
use crate::model::cycles::{scan_cycles, stated_frame};
use crate::model::quantize::single_shot::quantized;
use crate::model::sections::Sections;
use crate::task::detection::options::Options;
use crate::task::detection::outcome::{Method, NetworkFigures, Outcome, Summary};
use crate::task::detection::photos::Tally;
use crate::task::detection::sources::Listing;
use tinyvote_firmware::Score;
use tinyvote_firmware::scan::Detection;
use tinyvote_format::Provenance;
use tinyvote_format::layout::header::tag;

/// Trains a network on what `listing` names.
pub(in super::super) fn fit(
    listing: &Listing,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Outcome> {
    const STAGE: &str = "training a detector";
    progress.begin(STAGE, 0);
    let album = Album::read(listing, options, progress)?;
    let (views, classes) = (Views::new(&album, options.seed), &listing.classes);
    let mut provenance = Provenance::default();
    provenance.method = "single-shot";
    provenance.seed = options.seed;
    provenance.examples = views.object_count() as u32;
    provenance.data_hash = album.hash;
    provenance.terms = options.terms.as_deref().unwrap_or_default();
    let mut mould = Mould {
        sections: (Sections::default().with(tag::NAMES, listing.names()))
            .with_provenance(provenance),
        settings: album.settings,
        channels: album.channels,
        classes: classes.len(),
    };
    let mut network = mould.network(options)?;
    let batches = batches(views.object_count(), options.effort);
    progress.begin(STAGE, batches + album.held_out.len());
    let extremes = Teacher::new(views, options.seed).train(&mut network, batches, progress);
    let trunk = quantized(&network, &extremes);
    let mut scans = validate::scan(&mould.cast(&trunk)?, &network, &album.held_out, progress)?;

    let tally = |threshold, boxes: &mut dyn Iterator<Item = &Vec<Detection>>| -> Result<Tally> {
        let mut tally = Tally::new(classes, classes, threshold)?;
        (album.held_out.iter().zip(boxes)).for_each(|(photo, boxes)| tally.add(photo, boxes));
        Ok(tally)
    };
    let floats = tally(
        Score::ZERO,
        &mut scans.iter().map_while(|it| it.floats.as_ref()),
    )?;
    let raw = tally(Score::ZERO, &mut scans.iter().map(|it| &it.integers))?;
    (mould.settings.gain, mould.settings.offset) = raw.outcomes().calibration();
    for found in scans.iter_mut().flat_map(|it| &mut it.integers) {
        found.score = Score::from_bits(mould.settings.score(found.score.to_bits()));
    }
    let outcomes = tally(Score::ZERO, &mut scans.iter().map(|it| &it.integers))?.outcomes();
    let photos = album.held_out.len();
    let threshold = match (options.recall, options.false_alarms) {
        (Some(recall), _) => outcomes.threshold_finding(recall),
        (_, Some(rate)) => outcomes.threshold_for((rate * photos as f64) as usize),
        _ => outcomes.balanced_threshold(),
    };
    mould.settings.threshold = threshold.to_bits();
    let model = mould.cast(&trunk)?;

    let pictures = ScanOptions::default().suited(&model).pictures;
    let figures =
        tally(threshold, &mut scans.iter().map(|it| &it.integers))?.figures(&model, pictures);
    let network = NetworkFigures {
        colour: album.channels == 3,
        learnt_photos: album.training.len(),
        average_precision: figures.average_precision,
        float_average_precision: (floats.average_precision())
            .filter(|_| scans.iter().all(|it| it.floats.is_some())),
        estimated_cycles: scan_cycles(&model.model(), stated_frame(&mould.settings)).unwrap_or(0),
        frame: stated_frame(&mould.settings),
    };
    Ok(Outcome {
        model,
        validation: Summary {
            window: mould.settings.window.into(),
            mirror: !album.mirrors.contains(&false),
            classes: listing.counts(),
            threshold: threshold.to_num(),
            objects: figures.objects,
            found_pct: figures.found_pct,
            false_boxes: figures.chosen.false_boxes,
            photos,
            // A threshold flatters the photos that it was set on, so two more are counted.
            false_boxes_a_photo: (figures.chosen.false_boxes + 2) as f64 / photos as f64,
            method: Method::SingleShot(network),
        },
        photos: Some(figures),
        notes: album.notes,
        warnings: Vec::new(),
    })
}
