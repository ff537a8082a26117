//! Training in parts, on any machines, and joining the parts into the bytes of a single run.

use super::job::{Job, Members};
use super::{Method, Options, Outcome};
use crate::dataset::Dataset;
use crate::progress::Progress;
use crate::quantize::file::Sections;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap, str::FromStr};
use tinyvote_format::layout::header::CRC;
use tinyvote_format::write::record;

/// Starts a shard file. Shards pass between runs of one version only, so it names that version.
const MAGIC: &str = concat!("tinyvote shard ", env!("CARGO_PKG_VERSION"), "\n");

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Part {
    index: u16,
    count: u16,
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        };
        let part = text
            .split_once('/')
            .and_then(parse)
            .filter(|part| (1..=part.count).contains(&part.index));
        part.ok_or("expected I/N with I from 1 to N, such as 1/4")
    }
}

#[derive(Serialize, Deserialize)]
struct Shard<'a> {
    part: Part,
    /// Hashes of the table, and of its groups and the options.
    run: (u64, u32),
    /// Merging chooses among the members, which needs the table. The first shard carries it.
    inputs: Option<(Cow<'a, Dataset>, Cow<'a, Options>)>,
    members: Members,
}

/// Learns one part of the members, and returns the shard file.
pub fn learn(
    data: &Dataset,
    options: &Options,
    extra: Sections,
    part: Part,
    progress: &dyn Progress,
) -> Result<Vec<u8>> {
    ensure!(
        matches!(options.method, Method::Globoost | Method::Mlp),
        "--shard needs --method globoost or mlp, whose members are independent"
    );
    let job = Job::prepare(data, options, extra.clone())?;
    let shard = Shard {
        part,
        run: (data.hash(), CRC.checksum(&record(&(&data.groups, options)))),
        inputs: (part.index == 1).then_some((Cow::Borrowed(data), Cow::Borrowed(options))),
        members: job.learn(usize::from(part.index) - 1, part.count.into(), progress),
    };
    let body = record(&(shard, extra));
    Ok([MAGIC.as_bytes(), &CRC.checksum(&body).to_le_bytes(), &body].concat())
}

/// Joins shard files, each given with its name, in any order.
pub fn merge(
    files: impl Iterator<Item = Result<(String, Vec<u8>)>>,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let mut shards = BTreeMap::<u16, (String, Shard, Sections)>::new();
    for file in files {
        let (name, bytes) = file?;
        let (shard, extra) = parse(&bytes).with_context(|| format!("cannot merge {name}"))?;
        let Part { index, count } = shard.part;
        if let Some((first, other, _)) = shards.values().next() {
            ensure!(
                shard.run.0 == other.run.0,
                "{name} is foreign to {first}: they were trained on different tables"
            );
            ensure!(
                shard.run.1 == other.run.1,
                "{name} is foreign to {first}: they were trained with different options or seeds"
            );
            ensure!(
                count == other.part.count,
                "{name} is foreign to {first}: it is one of {count} shards, not of {}",
                other.part.count
            );
        }
        if let Some((earlier, ..)) = shards.insert(index, (name.clone(), shard, extra)) {
            bail!("shard {index}/{count} is repeated: {earlier} and {name}");
        }
    }
    let count = shards
        .values()
        .next()
        .context("no shard was given")?
        .1
        .part
        .count;
    let missing: Vec<String> = (1..=count)
        .filter(|index| !shards.contains_key(index))
        .map(|index| format!("{index}/{count}"))
        .collect();
    ensure!(missing.is_empty(), "missing shard {}", missing.join(", "));

    let (mut members, mut inputs) = (Members::default(), None);
    for (_, shard, extra) in shards.into_values() {
        members.rules.extend(shard.members.rules);
        members.networks.extend(shard.members.networks);
        inputs = inputs.or(shard.inputs.zip(Some(extra)));
    }
    let ((data, options), extra) = inputs.context("the first shard lacks its table")?;
    Job::prepare(&data, &options, extra)?.finish(members, progress)
}

fn parse(bytes: &[u8]) -> Result<(Shard<'static>, Sections)> {
    let rest = bytes
        .strip_prefix(MAGIC.as_bytes())
        .context("it is not a shard from this version of tinyvote")?;
    let whole = rest
        .split_first_chunk()
        .filter(|(checksum, body)| CRC.checksum(body).to_le_bytes() == **checksum);
    Ok(postcard::from_bytes(
        whole.context("the shard is damaged or cut short")?.1,
    )?)
}
