//! Checks every section of a file, and makes a model of them.

use super::{Body, Model};
use crate::error::{Error, Part};
use crate::layout::cascade::{Cascade, Shortcuts};
use crate::layout::columns::Columns;
use crate::layout::front_end::FrontEnd;
use crate::layout::head::{Grid, Head};
use crate::layout::header::{File, tag};
use crate::layout::index::Index;
use crate::layout::index_proof;
use crate::layout::judge::Judge;
use crate::layout::learnt::Learnt;
use crate::layout::names::NameLists;
use crate::layout::record::record;
use crate::layout::self_test::SelfTest;
use crate::layout::single_shot::SingleShot;
use crate::layout::vote::{Policy, Shape, Stored, Vote};
use crate::proved::Proved;

impl<'a> Model<'a> {
    /// Checks the model at the start of `bytes`, which may have any alignment and may go on
    /// past it, as a slot in flash does.
    pub fn load(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read(bytes, true)
    }

    /// As [`load`](Self::load), for bytes that it has accepted where they lie, or that will not be
    /// run. It leaves out the slowest check, that of the rules' index against the rules.
    #[doc(hidden)]
    pub fn reload(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read(bytes, false)
    }

    fn read(bytes: &'a [u8], is_new: bool) -> Result<Self, Error> {
        let file = File::check(bytes)?;
        let [mut names, mut columns, mut vote, mut self_test] = [&[][..]; 4];
        let [mut image, mut cascade, mut patches, mut index, mut trunk] = [None; 5];
        let [mut shortcuts, mut judge, mut tilted, mut single_shot] = [None; 4];
        let [mut signal, mut number, mut novelty, mut markers] = [None; 4];
        let mut gives_outputs = false;
        let [mut has_regions, mut has_learnt] = [false; 2];
        file.sections(|tag, payload| {
            match tag {
                tag::NAMES => names = payload,
                tag::COLUMNS => columns = payload,
                tag::IMAGE => image = Some(payload),
                tag::VOTE => vote = payload,
                tag::CASCADE => cascade = Some(payload),
                tag::SELF_TEST => self_test = payload,
                tag::TRUNK if cfg!(feature = "conv") => trunk = Some(payload),
                tag::TRUNK if file.section(tag::SINGLE_SHOT).is_some() => {
                    trunk = Some(payload).filter(|_| cfg!(feature = "single-shot"));
                }
                tag::SINGLE_SHOT if cfg!(feature = "single-shot") => single_shot = Some(payload),
                tag::SIGNAL if cfg!(feature = "signal") => signal = Some(payload),
                tag::NUMBER if cfg!(feature = "heads") => number = Some(payload),
                tag::NOVELTY if cfg!(feature = "heads") => novelty = Some(payload),
                tag::OUTPUTS if cfg!(feature = "conv") && trunk.is_some() => gives_outputs = true,
                tag::MARKERS => markers = Some(payload),
                tag::REGIONS if cfg!(feature = "regions") => has_regions = true,
                tag::PATCHES if cfg!(feature = "conv") && trunk.is_some() => {
                    patches = Some(payload)
                }
                tag::LEARNT if cfg!(feature = "learn") => has_learnt = true,
                tag::SHORTCUTS => shortcuts = Some(payload),
                tag::JUDGE if !cfg!(feature = "judge") => return Err(Error::UnknownSection(tag)),
                tag::JUDGE if cascade.is_some() => judge = Some(payload),
                tag::TILTED if judge.is_some() => tilted = Some(payload),
                tag::JUDGE | tag::TILTED => return Err(Part::Cascade.into()),
                tag::INDEX => index = Some(payload),
                _ if tag >= tag::FIRST_OPTIONAL => {}
                _ => return Err(Error::UnknownSection(tag)),
            }
            Ok(())
        })?;
        let (body, shape) = match cascade.or(single_shot) {
            None => {
                let (front_end, shape) = FrontEnd::check(columns, image)?;
                (Body::Classifier(front_end), shape)
            }
            Some(_) => (Body::Detector(cascade), Shape::default()),
        };
        let names: NameLists = record(names, Part::Names)?;
        let classes = names.check(Columns(columns))?;
        let grid = Grid::check(patches)?;
        let (head, voted) = Head::check([number, novelty], grid, shape.operands, classes)?;
        let head = if gives_outputs { Head::Outputs } else { head };
        let shape = Shape {
            classes: voted,
            ..shape
        };
        let mut body = match body {
            Body::Classifier(mut front_end) => {
                if let Some(trunk) = trunk.filter(|_| cfg!(feature = "conv")) {
                    front_end = front_end.after_trunk(trunk, grid, shape.classes)?;
                }
                if let Some(signal) = signal {
                    Part::Inputs.require(patches.is_none())?;
                    front_end = front_end.after_signal(signal)?;
                }
                if let Some(markers) = markers {
                    front_end = front_end.with_markers(markers)?;
                }
                Body::Classifier(front_end)
            }
            Body::Detector(Some(_)) if trunk.is_some() => return Err(Part::Trunk.into()),
            Body::Detector(_) => body,
        };
        let mut vote = match body {
            Body::Classifier(_) => {
                let mut vote = Vote {
                    head,
                    ..Vote::check(vote, shape)?
                };
                if let Some(index) = index {
                    let index = Index::check(index, shape.operands, shape.classes)?;
                    Part::Rules
                        .require(!is_new || index_proof::agrees(index, &vote, Columns(columns)))?;
                    vote.index = Some(index);
                }
                vote
            }
            Body::Detector(cascade) => {
                let alone = columns.is_empty()
                    && vote.is_empty()
                    && image
                        .or(signal)
                        .or(number)
                        .or(novelty)
                        .or(markers)
                        .is_none();
                Part::Cascade.require(alone)?;
                match (cascade, single_shot, trunk) {
                    (Some(cascade), None, _) => check_detector(cascade, judge, tilted, classes)?,
                    (None, Some(head), Some(trunk)) => SingleShot::check(head, trunk, classes)?,
                    _ => return Err(Part::Cascade.into()),
                }
                no_vote(shape)
            }
        };
        if has_regions {
            keep_to_regions(&mut body, &file)?;
        }
        if has_learnt {
            vote.take_up(file.section(tag::LEARNT).proved())?;
        }
        Ok(Self {
            file,
            names,
            body,
            vote,
            shortcuts: match shortcuts {
                None => Shortcuts::default(),
                Some(&[follow, low, high]) if cascade.is_some() => Shortcuts {
                    follow,
                    enough: u16::from_le_bytes([low, high]),
                },
                Some(_) => return Err(Part::Cascade.into()),
            },
            self_test: SelfTest::check(self_test)?,
        })
    }
}

/// Only a classifier has regions.
#[inline(never)]
fn keep_to_regions(body: &mut Body<'_>, file: &File<'_>) -> Result<(), Error> {
    match body {
        Body::Classifier(front_end) => {
            front_end.keep_to_regions(file.section(tag::REGIONS).proved())
        }
        Body::Detector(_) => Err(Part::Cascade.into()),
    }
}

/// Only a judge tells several objects apart, and it sees the boxes of both cascades.
#[inline(never)]
fn check_detector(
    cascade: &[u8],
    judge: Option<&[u8]>,
    tilted: Option<&[u8]>,
    classes: usize,
) -> Result<(), Error> {
    let window = Cascade::check(cascade)?.settings.window();
    let Some(judge) = judge.filter(|_| cfg!(feature = "judge")) else {
        return Part::Cascade.require(classes == 2);
    };
    Part::Cascade.require((2..=1 + crate::limits::OBJECTS).contains(&classes))?;
    Judge::check(judge, classes)?;
    match tilted {
        None => Ok(()),
        Some([]) => Err(Part::Cascade.into()),
        Some([_, cascade @ ..]) => {
            Part::Cascade.require(Cascade::check(cascade)?.settings.window() == window)
        }
    }
}

/// A detector's votes are in its stages; this stands where a classifier has its own.
fn no_vote(shape: Shape) -> Vote<'static> {
    Vote {
        stored: Stored {
            policy: Policy::default(),
            offsets: &[],
            networks: &[],
            rules: &[],
        },
        shape,
        network_count: 0,
        widest: 0,
        index: None,
        head: Head::Classes,
        learnt: Learnt::default(),
    }
}
