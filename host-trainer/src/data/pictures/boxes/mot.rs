//! Another detector's boxes in MOTChallenge's text: `frame,id,left,top,width,height,score,...`.

use super::area::Area;
use super::source::{self, JSON_MIB};
use crate::base::error::{BoxFault, BoxPlace, Error, Result};
use std::{collections::BTreeMap, path::Path};

/// How far from the origin an edge may lie: a little before it, or anywhere in a large frame.
pub(crate) const EDGES: std::ops::RangeInclusive<f32> = -4096.0..=32768.0;
/// Days of video, so that a gap cannot take long to pass.
const FRAMES: f32 = 10_000_000.0;

/// The boxes and scores of each frame that has any, by the frame's number.
pub(crate) type Detected = BTreeMap<u32, Vec<(Area, f32)>>;

pub(crate) fn read_detections(path: &Path) -> Result<Detected> {
    parse(&source::text(path, JSON_MIB)?).map_err(|fault| Error::read(path, fault))
}

fn parse(text: &str) -> Result<Detected, BoxFault> {
    let (mut frames, mut is_first) = (Detected::new(), true);
    let text = text.replace("\r\n", "\n");
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        // Beside a semicolon or a tab, a comma is a decimal mark.
        let separator = [';', '\t', ','].into_iter().find(|&it| line.contains(it));
        let cells = match separator {
            Some(it) => Vec::from_iter(line.split(it)),
            None => Vec::from_iter(line.split_whitespace()),
        };
        let cells = Vec::from_iter(cells.iter().map(|it| it.trim().trim_matches('"')));
        if cells.iter().all(|it| it.is_empty()) || cells[0].starts_with('#') {
            continue;
        }
        let values = Vec::from_iter(cells.iter().map(|it| source::number(it)));
        if std::mem::take(&mut is_first) && values.iter().all(Option::is_none) {
            let is_ours = cells
                .get(4)
                .is_some_and(|it| it.to_lowercase().contains('w'));
            if is_ours && cells[0].to_lowercase().starts_with("fr") {
                continue;
            }
        }
        let place = BoxPlace::Line(number);
        let needs = |what| BoxFault::Incomplete(place, what);
        let Some(
            &[
                Some(frame),
                _,
                Some(x),
                Some(y),
                Some(width),
                Some(height),
                Some(score),
            ],
        ) = values.first_chunk()
        else {
            return Err(needs(
                "the numbers frame, id, left, top, width, height and score",
            ));
        };
        if frame.fract() != 0.0 || !(1.0..=FRAMES).contains(&frame) {
            return Err(needs("a whole frame number from 1 to 10,000,000"));
        }
        if !(0.0..=1.0).contains(&score) {
            return Err(needs("a score from 0 to 1"));
        }
        if !(width >= 0.0 && height >= 0.0) {
            return Err(BoxFault::NotABox(place));
        }
        if ![x, y, x + width, y + height]
            .iter()
            .all(|it| EDGES.contains(it))
        {
            return Err(needs("edges from -4096 to 32768 pixels"));
        }
        let area = Area {
            x,
            y,
            width,
            height,
        };
        frames.entry(frame as u32).or_default().push((area, score));
    }
    let is_fraction = |(area, _): &(Area, f32)| area.width.max(area.height) <= 1.0;
    if !frames.is_empty() && frames.values().flatten().all(is_fraction) {
        let why = "its boxes are fractions of a frame, not pixels";
        return Err(BoxFault::Malformed("MOTChallenge's text", why.into()));
    }
    Ok(frames)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_saving_gives_the_same_boxes() {
        let clean = parse("1,-1,-2.5,3,10,20.5,0.9,-1,-1,-1\n3,-1,4,5,6,7,1,-1,-1,-1\n").unwrap();
        assert_eq!(Vec::from_iter(clean.keys().copied()), [1, 3]);
        assert_eq!((clean[&1][0].0.x, clean[&1][0].1), (-2.5, 0.9));
        for saved in [
            "3, -1, 4, 5, 6, 7, 1\r\n\r\n1, -1, -2.5, 3, 10, 20.5, 0.9",
            "frame;id;left;top;width;height;conf\n1;-1;-2,5;3;10;20,5;0,9\n3;;4;5;6;7;1\n;;;\n",
            "# a comment\r1.0e+00  -1 -2.5 3 10 20.5 0.9\r3 -1 4 5 6 7 1\r",
            "\"1\"\t-1\t-2.5\t3\t10\t20.5\t0.9\n3\t-1\t4\t5\t6\t7\t1\n",
        ] {
            assert_eq!(parse(saved).unwrap(), clean, "{saved}");
        }
    }

    #[test]
    fn what_is_not_a_detection_is_named() {
        for (text, cause) in [
            ("1,-1,2,3,4,5,0.5\n1,-1,2,3,4,5", "line 2 needs the numbers"),
            ("frame,id,x1,y1,x2,y2,score", "line 1 needs the numbers"),
            ("0,-1,2,3,4,5,0.5", "frame number from 1"),
            ("1e12,-1,2,3,4,5,0.5", "frame number from 1"),
            ("1,-1,2,3,4,5,38.2", "score from 0 to 1"),
            ("1,-1,2,3,4,5,nan", "score from 0 to 1"),
            ("1,-1,2,3,-4,5,0.5", "is not a box"),
            ("1,-1,2,3,inf,5,0.5", "edges from"),
            ("1,-1,0.2,0.3,0.1,0.4,0.5", "fractions of a frame"),
        ] {
            let said = parse(text).unwrap_err().to_string();
            assert!(said.contains(cause), "{text}: {said}");
        }
    }
}
