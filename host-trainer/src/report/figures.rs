//! Measurements as text.

use crate::base::text::{counted, listed, printable, rounded};
use crate::measure::{
    Comparison, Evaluation, Metrics, Moments, PhotoFigures, Point, Tally, WakeFigures,
};
use crate::task::confusion::CLASSES_SHOWN;
use crate::task::detection::harden::Hardened;
use crate::task::detection::photos::TIGHT;
use crate::train::{HeldOut, Validated, anomaly, regression};
use std::fmt;

/// The most stretches of a recording that are named.
const MOMENTS_NAMED: usize = 4;

/// A rate is shown by a time without any event, if so many were to be expected in it.
const SHOWN_BY: f64 = 3.0;

/// A figure that may be undefined, to `digits` places.
pub(super) fn shown(figure: Option<f64>, digits: usize) -> String {
    figure.map_or("-".into(), |figure| format!("{figure:.digits$}"))
}

/// So many `hours`, in the unit that suits them.
pub(super) fn duration(hours: f64) -> String {
    let units = [(1.0, "hours"), (60.0, "minutes"), (3600.0, "seconds")];
    let (each, unit) = (units.into_iter().find(|unit| hours * unit.0 >= 1.5)).unwrap_or(units[2]);
    format!("{} {unit}", rounded(hours * each, 3))
}

impl fmt::Display for regression::Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rmse, mae] = [self.rmse, self.mae].map(|error| rounded(error, 4));
        writeln!(
            f,
            "R2: {} over {}",
            shown(self.r2, 3),
            counted(self.rows, "row")
        )?;
        writeln!(f, "error: {rmse} root mean square, {mae} mean")
    }
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.metrics.fmt(f)?;
        (self.events.as_ref()).map_or(Ok(()), |events| write!(f, "\n{events}"))
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Metrics::Classification(metrics) => {
                metrics.tally.fmt(f)?;
                metrics.probabilities.as_ref().map_or(Ok(()), |stated| {
                    writeln!(
                        f,
                        "\nprobabilities: {:.1}% stated on average, {:.1}% right; calibration error {:.1} points",
                        stated.stated_pct,
                        100.0 - metrics.tally.error_pct,
                        stated.calibration_error_pct
                    )
                })
            }
            Metrics::Regression(metrics) => metrics.fmt(f),
            Metrics::Anomaly(metrics) => {
                metrics
                    .auc
                    .map_or(Ok(()), |auc| writeln!(f, "AUC: {auc:.3}"))?;
                (metrics.ordinary_windows.as_ref())
                    .map_or(Ok(()), |windows| writeln!(f, "{windows}"))?;
                metrics.verdicts.fmt(f)
            }
        }
    }
}

impl fmt::Display for anomaly::Windows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} in {} of ordinary recordings",
            counted(self.false_alarms, "false alarm"),
            counted(self.count, "window")
        )?;
        (self.false_alarms_an_hour).map_or(Ok(()), |rate| {
            write!(f, ", which is {} an hour", rounded(rate, 3))
        })
    }
}

impl fmt::Display for Moments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self
            .samples
            .iter()
            .take(MOMENTS_NAMED)
            .map(|span| match self.rate {
                Some(rate) => format!(
                    "{:.2} to {:.2} s",
                    span.start as f64 / f64::from(rate),
                    span.end as f64 / f64::from(rate)
                ),
                None => format!("samples {} to {}", span.start, span.end),
            });
        let more = self
            .samples
            .len()
            .checked_sub(MOMENTS_NAMED + 1)
            .map(|more| format!("{} more", more + 1));
        f.write_str(&listed(named.chain(more), "and"))
    }
}

impl fmt::Display for HeldOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::R2(r2) => write!(f, "on rows that its parts did not learn from: R2 {r2:.3}"),
            Self::FalseAlarms(point) => write!(
                f,
                "on held-out ordinary examples the threshold gives {} in {}",
                counted(point.false_alarms, "false alarm"),
                point.negatives
            ),
            Self::Rate {
                point,
                wanted,
                hours,
            } => {
                write!(
                    f,
                    "the threshold is for false events at up to {wanted} an hour; {} of {} held-out windows pass it",
                    point.false_alarms, point.negatives
                )?;
                if wanted * hours < SHOWN_BY {
                    write!(
                        f,
                        "\n{} of recordings are too short to show that rate, so it is extrapolated; `eval` can check it on {}",
                        duration(*hours),
                        duration(SHOWN_BY / wanted)
                    )?;
                }
                Ok(())
            }
            Self::Wake { point, wakes } => write!(
                f,
                "held out: {} of {} wake it\nheld out: {wakes}",
                point.found,
                counted(point.positives, "word")
            ),
            Self::Threshold(point) => write!(
                f,
                "on held-out rows the threshold for {} finds {} of {}, with {} in {}",
                printable(&point.class),
                point.found,
                point.positives,
                counted(point.false_alarms, "false alarm"),
                point.negatives
            ),
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "error: {:.2}% ({} of {} rows)",
            self.error_pct, self.wrong, self.rows
        )?;
        if let Some(unfired) = self.no_rule_fired {
            writeln!(f, "rows on which no rule fired: {unfired}")?;
        }
        if self.unsure > 0 {
            writeln!(
                f,
                "unsure on {} rows; error on the others: {}%",
                self.unsure,
                shown(self.sure_error_pct, 2)
            )?;
        }
        let names: Vec<String> = self
            .classes
            .iter()
            .map(|class| printable(&class.name))
            .collect();
        let wide = names
            .iter()
            .map(|name| name.chars().count())
            .fold(5, usize::max);
        writeln!(
            f,
            "\n     {:wide$}     rows  recall %  precision %  false alarms %    AUC",
            "class"
        )?;
        for (number, (class, name)) in (1..).zip(self.classes.iter().zip(&names)) {
            let [recall, precision, alarms] =
                [class.recall_pct, class.precision_pct, class.false_alarm_pct]
                    .map(|pct| shown(pct, 1));
            let auc = shown(class.auc, 3);
            writeln!(
                f,
                "{number:>3}  {name:wide$}  {:>7}  {recall:>8}  {precision:>11}  {alarms:>14}  {auc:>5}",
                class.rows
            )?;
        }
        if names.len() > CLASSES_SHOWN {
            return writeln!(f, "\nThe JSON form has the confusion matrix.");
        }
        let digits = self.rows.to_string().len().max(2) + 1;
        let cells = |counts: &[usize]| {
            counts
                .iter()
                .map(|count| format!("{count:>digits$}"))
                .collect::<String>()
        };
        writeln!(f, "\ntrue class (down) against answer (across)")?;
        writeln!(
            f,
            "     {:wide$}{}",
            "",
            cells(&Vec::from_iter(1..=names.len()))
        )?;
        for (number, (name, counts)) in (1..).zip(names.iter().zip(&self.confusion)) {
            writeln!(f, "{number:>3}  {name:wide$}{}", cells(counts))?;
        }
        Ok(())
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [float, integer] = [self.float_wrong, self.integer_wrong]
            .map(|wrong| 100.0 * wrong as f64 / self.rows as f64);
        write!(
            f,
            "error {float:.2}% in floats, {integer:.2}% in integers; {} of {} decisions changed; {} weights and {} readings clipped",
            self.changed_decisions, self.rows, self.clipped_weights, self.clipped_readings
        )
    }
}

impl fmt::Display for Validated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{} folds; mean model {:.0} bytes",
            self.folds, self.model_bytes
        )?;
        if let Some(compared) = &self.quantization {
            writeln!(f, "{compared}")?;
        }
        self.evaluation.fmt(f)
    }
}

impl fmt::Display for PhotoFigures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Point {
            threshold,
            found,
            false_boxes,
        } = self.chosen;
        writeln!(
            f,
            "at the threshold {threshold:.3}: {found} of {} objects found ({:.1}%), {false_boxes} false boxes in {} photos",
            self.objects, self.found_pct, self.photos
        )?;
        if self.ignored > 0 {
            writeln!(
                f,
                "marked as difficult or as crowds, and not counted: {}",
                self.ignored
            )?;
        }
        let precision = shown(self.average_precision, 3);
        let of = match &self.classes[..] {
            [] => String::new(),
            [class] => format!(" for {}", printable(&class.name)),
            _ => ", the mean of the classes".into(),
        };
        writeln!(
            f,
            "average precision at an overlap of {TIGHT}: {precision}{of}\n"
        )?;
        if self.classes.len() > 1 {
            writeln!(f, "objects   found   false   average precision   class")?;
            for class in &self.classes {
                writeln!(
                    f,
                    "{:>7} {:>7} {:>7} {:>19}   {}",
                    class.objects,
                    class.found,
                    class.false_boxes,
                    shown(class.average_precision, 3),
                    printable(&class.name)
                )?;
            }
            writeln!(f)?;
        }
        writeln!(f, "threshold   found   false")?;
        for point in &self.curve {
            // Four decimals read back as the same score.
            writeln!(
                f,
                "{:>9.4} {:>6.1}% {:>7}",
                point.threshold,
                point.found_pct(self.objects),
                point.false_boxes
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for WakeFigures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{:.2} false wakes an hour: {} in {} frames ({:.1} minutes), of which {} had a box",
            self.false_wakes_an_hour,
            self.false_wakes,
            self.frames,
            60.0 * self.hours,
            self.frames_with_a_box
        )?;
        if self.false_wakes == 0 {
            writeln!(
                f,
                "a recording of this length shows only that the rate is under {:.1} an hour (95%)",
                3.0 / self.hours
            )?;
        }
        self.highest_score.map_or(Ok(()), |score| {
            write!(f, "the highest score was {score:.4}")
        })
    }
}

impl fmt::Display for Hardened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "false boxes in the site's {} pictures: {} before, {} now; {} look-alikes remembered, and a threshold of {:.3}",
            self.pictures,
            self.false_boxes_before,
            self.false_boxes,
            self.look_alikes,
            self.threshold
        )?;
        if self.false_boxes > 0 {
            f.write_str("\nthose that are left look very like the object: see that the pictures do not show it")?;
        }
        Ok(())
    }
}
