//! Training in parts, on any machines, and joining the parts into the bytes of a single run.

use super::classification::job::{Job, Members};
use super::classification::{self, Method};
use super::options::{Options, Task};
use super::{fit::settled, outcome::Outcome};
use crate::base::error::{OptionFault, Result, ShardFault};
use crate::base::file::read_file;
use crate::base::progress::Progress;
use crate::data::{Dataset, Examples, FrontEnd};
use crate::frontend::{Convolutions, Fitted};
use crate::model::file_kind::SHARD;
use serde::{Deserialize, Serialize};
use std::{
    borrow::Cow,
    collections::BTreeMap,
    path::{Path, PathBuf},
};
use tinyvote_format::layout::header::CRC;
use tinyvote_format::write::record;

/// Shards pass between runs of one version only, so the first line names it.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\n");

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Part {
    index: u16,
    count: u16,
}

impl Part {
    /// Part `index` of `count`, unless `index` is zero or above `count`.
    pub fn new(index: u16, count: u16) -> Option<Self> {
        (1..=count)
            .contains(&index)
            .then_some(Self { index, count })
    }
}

#[derive(Serialize, Deserialize)]
struct Shard<'a> {
    part: Part,
    /// Hashes of the table, and of its groups and the options.
    run: (u64, u32),
    /// Merging chooses among the members, which needs the table. The first shard carries it.
    inputs: Option<(Cow<'a, Dataset>, Cow<'a, Options>, FrontEnd)>,
    members: Members,
}

/// Learns one part of the members, and returns the shard file.
pub fn learn(
    examples: &Examples,
    options: &Options,
    part: Part,
    progress: &dyn Progress,
) -> Result<Vec<u8>> {
    let (data, front_end) = (&examples.dataset, &examples.front_end);
    let task = options.task_for(examples);
    let classes = shared_out(&task, front_end)?;
    task.learner().prepare(examples)?;
    let settled = settled(classes, &options.front_end);
    OptionFault::refuse(
        [("shard", settled.convolutions != Convolutions::Never)],
        "models without convolutions",
    )?;
    settled.check(examples)?;
    let (fitted, context) = (
        Fitted::as_read(examples),
        options.context(classes, examples, progress)?,
    );
    let job = Job::prepare(&fitted, classes, &context)?;
    let body = record(&Shard {
        part,
        run: (data.hash(), CRC.checksum(&record(&(&data.groups, options)))),
        inputs: (part.index == 1).then_some((
            Cow::Borrowed(data),
            Cow::Borrowed(options),
            front_end.clone(),
        )),
        members: job.learn(usize::from(part.index) - 1, part.count.into()),
    });
    let checksum = CRC.checksum(&body).to_le_bytes();
    Ok([SHARD.as_bytes(), VERSION.as_bytes(), &checksum, &body].concat())
}

/// The options of `task`, if its members behind `front_end` are independent.
fn shared_out<'a>(
    task: &'a Task,
    front_end: &FrontEnd,
) -> Result<&'a classification::Options, OptionFault> {
    match task {
        Task::Classification(options) if front_end.signal().is_none() => match options.method {
            Method::Globoost(_) | Method::Mlp(_) => Ok(options),
            _ => Err(OptionFault::Needs {
                option: "shard",
                with: "",
                needs: &["method"],
                value: "globoost or mlp, whose members are independent",
            }),
        },
        _ => Err(OptionFault::Unused {
            options: vec!["shard"],
            only_for: "the classes of tables and pictures",
        }),
    }
}

/// Joins the shard files of one run, in any order.
pub fn merge(files: &[PathBuf], progress: &dyn Progress) -> Result<Outcome> {
    let mut shards = BTreeMap::<u16, (&PathBuf, Shard)>::new();
    for path in files {
        let shard = parse(path, &read_file(path)?)?;
        let Part { index, count } = shard.part;
        if let Some((first, other)) = shards.values().next()
            && let Some(difference) = shard.difference(other)
        {
            Err(ShardFault::Foreign {
                shard: path.clone(),
                first: (*first).clone(),
                difference,
            })?;
        }
        if let Some((earlier, _)) = shards.insert(index, (path, shard)) {
            let files = [earlier.clone(), path.clone()];
            Err(ShardFault::Repeated {
                index,
                count,
                files,
            })?;
        }
    }
    let count = shards.values().next().map_or(1, |(_, any)| any.part.count);
    let indices = Vec::from_iter((1..=count).filter(|index| !shards.contains_key(index)));
    if !indices.is_empty() {
        Err(ShardFault::Missing { indices, count })?;
    }

    let (mut members, mut inputs) = (Members::default(), None);
    let first = shards[&1].0.clone();
    for (_, shard) in shards.into_values() {
        members.rules.extend(shard.members.rules);
        members.networks.extend(shard.members.networks);
        inputs = inputs.or(shard.inputs);
    }
    let (data, options, front_end) = inputs.ok_or(ShardFault::Damaged(first))?;
    let examples = Examples {
        front_end,
        ..data.into_owned().into()
    };
    let task = options.task_for(&examples);
    let classes = shared_out(&task, &examples.front_end)?;
    let (fitted, context) = (
        Fitted::as_read(&examples),
        options.context(classes, &examples, progress)?,
    );
    Job::prepare(&fitted, classes, &context)?.finish(members, None)
}

impl Shard<'_> {
    /// How the run of this shard differs from that of `other`, if it does.
    fn difference(&self, other: &Self) -> Option<String> {
        let counts = (self.part.count, other.part.count);
        if self.run.0 != other.run.0 {
            Some("they were trained on different tables".into())
        } else if self.run.1 != other.run.1 {
            Some("they were trained with different options or seeds".into())
        } else {
            (counts.0 != counts.1)
                .then(|| format!("it is one of {} shards, not of {}", counts.0, counts.1))
        }
    }
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Shard<'static>, ShardFault> {
    let rest = bytes
        .strip_prefix([SHARD, VERSION].concat().as_bytes())
        .ok_or_else(|| ShardFault::NotAShard(path.into()))?;
    rest.split_first_chunk()
        .filter(|(checksum, body)| CRC.checksum(body).to_le_bytes() == **checksum)
        .and_then(|(_, body)| postcard::from_bytes(body).ok())
        .ok_or_else(|| ShardFault::Damaged(path.into()))
}
