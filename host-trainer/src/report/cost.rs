//! What `bench` measured, as text.

use crate::base::text::{counted, rounded};
use crate::deliver::{Cost, Cycles};
use std::fmt;

/// A time of so many `milliseconds`, in the unit that suits it.
pub(super) fn time(milliseconds: f64) -> String {
    match rounded(milliseconds, 3) {
        ..1.0 => format!("{} us", rounded(milliseconds * 1e3, 3)),
        short @ ..1e3 => format!("{short} ms"),
        _ => format!("{} s", rounded(milliseconds / 1e3, 3)),
    }
}

impl Cost {
    /// What one input is called, how many there were, and the words for all of its work.
    fn inputs(&self) -> (&'static str, usize, &'static str) {
        match (self.frames, self.windows, self.rows.unwrap_or(0)) {
            (Some(frames), ..) => ("frame", frames, "pixels to answer"),
            (_, Some(windows), _) => ("window", windows, "samples to decision"),
            (.., rows) if self.mean_encoding_instructions.is_some() => {
                ("row", rows, "readings to decision")
            }
            (.., tensors) => ("tensor", tensors, "tensor to answer"),
        }
    }

    fn write_cycles(&self, cycles: &Cycles, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (input, count, whole) = self.inputs();
        let Cycles { core, traced, .. } = cycles;
        write!(f, "{core} cycles a {input}, modelled with no wait states")?;
        match *traced < count {
            true => writeln!(f, ", from a trace of {traced} of the {count}")?,
            false => writeln!(f)?,
        }
        let (mean, worst) = (cycles.mean_cycles, cycles.worst_cycles);
        line(f, whole, format!("mean {mean:.0}, worst {worst:.0}"))?;
        for part in &cycles.parts {
            let figures = format!("{:>9.0} {:>5.1}%", part.cycles, part.share_pct);
            line(f, &format!("  {}", part.name), figures)?;
        }
        let others = [
            cycles.mean_cycles_from_bytes,
            cycles.cycles_a_second,
            cycles.still_cycles,
        ];
        write_others(f, others)?;
        cycles.time.iter().try_for_each(|it| {
            let times = format!("mean {}, worst {}", time(it.mean_ms), time(it.worst_ms));
            line(f, &format!("time at {} MHz", it.mhz), times)
        })
    }
}

fn line(f: &mut fmt::Formatter<'_>, name: &str, figures: String) -> fmt::Result {
    writeln!(f, "  {:<28} {figures}", format!("{name}:"))
}

/// The figures that only some kinds of model have.
fn write_others(f: &mut fmt::Formatter<'_>, figures: [Option<f64>; 3]) -> fmt::Result {
    let names = [
        ("bytes to decision", "mean "),
        ("a second of signal", ""),
        ("a still frame, skipped", ""),
    ];
    for ((name, kind), figure) in names.into_iter().zip(figures) {
        if let Some(figure) = figure {
            line(f, name, format!("{kind}{figure:.0}"))?;
        }
    }
    Ok(())
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(cycles) = &self.cycles {
            self.write_cycles(cycles, f)?;
        }
        let (input, count, whole) = self.inputs();
        writeln!(f, "instructions a {input}, over {}", counted(count, input))?;
        let (mean, worst) = (self.mean_total_instructions, self.worst_total_instructions);
        line(f, whole, format!("mean {mean:.0}, worst {worst}"))?;
        if let Some(encoding) = self.mean_encoding_instructions {
            let (first, second) = match self.windows {
                Some(_) => ("  samples to features", "  features to decision"),
                None => ("  encoding the readings", "  encoded input to decision"),
            };
            line(f, first, format!("mean {encoding:.0}"))?;
            let (mean, worst) = (self.mean_instructions, self.worst_instructions);
            line(f, second, format!("mean {mean:.0}, worst {worst}"))?;
        }
        let others = [
            self.mean_instructions_from_bytes,
            self.instructions_a_second,
            self.still_instructions.map(f64::from),
        ];
        write_others(f, others)
    }
}
