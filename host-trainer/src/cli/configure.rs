//! `configure`, and `threshold`, which is short for one of its options.

use super::scan::{rectangle, score};
use super::size::sides;
use super::terminal::{remark, report};
use crate::base::file::check_destination;
use crate::base::text::{counted, printable};
use crate::data::pictures::{Region, Regions};
use crate::model::{Place, Places, Settings, Trained, threshold::Cut};
use crate::{data::Schema, report::worded_trigger};
use anyhow::Result;
use serde_json::json;
use std::path::{Path, PathBuf};
use tinyvote_firmware::Score;
use tinyvote_format::Outline;

/// A name, and after its last `=` four numbers.
fn region(text: &str) -> Result<Region, &'static str> {
    let (name, place) = (text.rsplit_once('='))
        .ok_or("expected a name and four whole numbers, such as left=100,8,20,32")?;
    Ok(Region {
        name: name.trim().into(),
        rect: rectangle(place)?,
    })
}

fn place(text: &str, outline: Outline) -> Result<Place, &'static str> {
    let Region { name, rect } = region(text)?;
    Ok(Place::new(
        name,
        outline,
        [rect.x, rect.y, rect.width, rect.height],
    ))
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("settings").required(true).multiple(true)))]
#[command(group(clap::ArgGroup::new("drawn").multiple(true)))]
pub struct Configure {
    /// A .tvm file, or "face"
    model: PathBuf,
    /// The least score of a box, or of the class that starts an event; for novelty, the distance beyond which an input is novel. `eval` lists some
    #[arg(long, group = "settings", value_name = "SCORE", allow_negative_numbers = true, value_parser = score)]
    threshold: Option<Score>,
    /// For a signal, the samples from one answer to the next
    #[arg(long, group = "settings", value_name = "N")]
    hop: Option<usize>,
    /// For a signal, let the last N answers vote with their scores before they count, up to 8
    #[arg(long, group = "settings", value_name = "N")]
    smooth: Option<u8>,
    /// For a classifier of pictures, a part of the upright frame to answer for (repeat for more); these replace any that it has
    #[arg(long, groups = ["settings", "drawn"], value_name = "NAME=X,Y,W,H", value_parser = region)]
    region: Vec<Region>,
    /// For a detector, a line whose crossings are counted; forward is from left to right if it is drawn downwards (repeat for more)
    #[arg(long, groups = ["settings", "drawn"], value_name = "NAME=X1,Y1,X2,Y2", value_parser = |text: &str| place(text, Outline::Line))]
    line: Vec<Place>,
    /// For a detector, a zone whose entries and exits are counted (repeat for more); these and the lines replace any that it has
    #[arg(long, groups = ["settings", "drawn"], value_name = "NAME=X,Y,W,H", value_parser = |text: &str| place(text, Outline::Zone))]
    zone: Vec<Place>,
    /// The size of the frame that these were drawn on; any other is then refused [default: that of the former ones]
    #[arg(long, requires = "drawn", value_name = "WxH", value_parser = sides::<u16>)]
    frame: Option<(u16, u16)>,
    /// Answer for the whole frame again
    #[arg(long, group = "settings", conflicts_with_all = ["region", "frame"])]
    no_regions: bool,
    /// Remove the lines and zones
    #[arg(long, group = "settings", conflicts_with = "drawn")]
    no_places: bool,
    /// Whether the camera is fixed, so that a detector skips the still parts of its frames [default: yes, from its first line or zone]
    #[arg(long, group = "settings", value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    skip_still: Option<bool>,
    /// A class starts when this many of the last --of answers gave it
    #[arg(long, group = "settings", value_name = "N")]
    needed: Option<u8>,
    /// How many answers --needed looks back over, up to 32
    #[arg(long, group = "settings", value_name = "N")]
    of: Option<u8>,
    /// A class ends after this many answers in a row without it
    #[arg(long, group = "settings", value_name = "N")]
    release: Option<u16>,
    /// The class that means that nothing is happening, and so starts no event
    #[arg(long, group = "settings", value_name = "CLASS")]
    idle: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Configure {
    pub fn run(self) -> Result<()> {
        let has_regions = self.no_regions || !self.region.is_empty();
        let (each, frame) = ([self.line, self.zone].concat(), self.frame);
        let settings = Settings {
            places: (self.no_places || !each.is_empty()).then_some(Places { each, frame }),
            skip_still: self.skip_still,
            needed: self.needed,
            of: self.of,
            release: self.release,
            idle: self.idle,
            threshold: self.threshold,
            hop: self.hop,
            smooth: self.smooth,
            regions: has_regions.then_some(Regions {
                each: self.region,
                frame: self.frame,
            }),
        };
        self.output.store(&self.model, &settings)
    }
}

#[derive(clap::Args)]
pub struct Threshold {
    /// A detector's .tvm file, or "face"
    model: PathBuf,
    /// The least score of a box, as `eval` lists them
    #[arg(allow_negative_numbers = true, value_parser = score)]
    score: Score,
    #[command(flatten)]
    output: Output,
}

impl Threshold {
    pub fn run(self) -> Result<()> {
        Trained::load(&self.model)?.threshold()?;
        let settings = Settings {
            threshold: Some(self.score),
            ..Settings::default()
        };
        self.output.store(&self.model, &settings)
    }
}

#[derive(clap::Args)]
struct Output {
    /// The model file to write; it may be MODEL itself
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Output {
    /// Writes `model` with these `settings`, and says what has changed.
    fn store(&self, model: &Path, settings: &Settings) -> Result<()> {
        check_destination(&self.output, [])?;
        let trained = Trained::load(model)?;
        let configured = trained.configured(settings)?;
        configured.write(&self.output)?;
        if trained.model().release().is_some() {
            let advice = Some("sign it again".into());
            remark("note", "the new file is not signed", advice);
        }
        let (mut said, mut value) = (Vec::new(), json!({}));
        if let Some(new) = settings.threshold {
            let class = |class: usize| configured.model().classes().nth(class).unwrap_or_default();
            let what = match configured.cut() {
                Some((Cut::Distance, _)) => "novel beyond a distance of".into(),
                Some((Cut::Odds(at), _)) => format!("{} from a score of", class(at)),
                Some((Cut::Lead, _)) => "unsure below a score of".into(),
                None => String::from("boxes from a score of"),
            };
            let old = trained
                .cut()
                .map_or_else(|| trained.threshold(), |it| Ok(it.1))?;
            let (old, new): (f64, f64) = (old.to_num(), new.to_num());
            said.push(format!("{what} {new:.4}, not {old:.4}"));
            (value["threshold"], value["previous_threshold"]) = (json!(new), json!(old));
        }
        if let Some(hop) = settings.hop {
            said.push(format!("an answer every {}", counted(hop, "sample")));
            value["hop"] = json!(hop);
        }
        if settings.regions.is_some() {
            let Regions { each, frame } = Regions::of(&configured.model());
            said.push(match each.len() {
                0 => "it answers for the whole frame".into(),
                count => format!("it answers for {}", counted(count, "region")),
            });
            (value["regions"], value["frame"]) = (json!(each), json!(frame));
            if !each.is_empty() && frame.is_none() {
                remark(
                    "note",
                    "the regions are these pixels of any frame that holds them",
                    Some("give --frame WxH to have frames of another size refused".into()),
                );
            }
        }
        if settings.places.is_some() || settings.skip_still.is_some() {
            let places = Places::of(&configured.model());
            let skips_still = configured.model().places()?.skips_still;
            said.push(places.worded(skips_still));
            (value["places"], value["frame"]) = (json!(places.each), json!(places.frame));
            value["skip_still"] = json!(skips_still);
        }
        if settings.moves_trigger() {
            let trigger = configured.model().trigger()?;
            said.push(worded_trigger(
                &trigger,
                &Schema::of(&configured.model()).classes,
            ));
            value["trigger"] = json!(trigger);
        }
        let text = format!("wrote {}: {}", self.output.display(), said.join("; "));
        report(self.json, &value, printable(&text))
    }
}
