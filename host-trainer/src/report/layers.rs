//! A trunk's layers, and the boards that a model fits.

use super::cost::time;
use crate::base::text::rounded;
use crate::data::Trunk;
use crate::data::pictures::Regions;
use crate::model::cycles::trunk::{each_layer, instructions};
use crate::model::cycles::{Cpu, Cycles, Estimate};
use serde::Serialize;
use std::fmt;
use tinyvote_firmware::store::{MemoryMap, RECORD_AREA};
use tinyvote_firmware::trainer::camera_bytes;
use tinyvote_format::Model;
use tinyvote_format::layout::layer::{Brightness, Layer, Op, WORDS};
use tinyvote_format::layout::trunk::Scale;

#[derive(Clone, Debug, Serialize)]
struct LayerSummary {
    operation: String,
    /// The height, width and channels.
    output: [usize; 3],
    bytes: usize,
    /// The rows of its output that are kept at once.
    scratch_bytes: usize,
    /// Both are a Cortex-M4's.
    estimated_instructions: u64,
    estimated_cycles: u64,
}

/// Some layers, as a table.
#[derive(Clone, Debug, Serialize)]
pub struct Layers(Vec<LayerSummary>);

impl Layers {
    /// With the `cycles` of each.
    pub fn new<'a>(layers: impl Iterator<Item = Layer<'a>>, cycles: Vec<Cycles>) -> Self {
        Self(layers.zip(cycles).map(LayerSummary::new).collect())
    }
}

/// A trunk's layers and ends.
#[derive(Clone, Debug, Serialize)]
pub struct TrunkSummary {
    pub bytes: usize,
    estimated_instructions: u64,
    input_scale: Scale,
    output_scale: Scale,
    /// The values of black and white in each channel, if it takes pictures.
    pixels: Vec<[f32; 2]>,
    layers: Layers,
}

impl LayerSummary {
    fn new((layer, cycles): (Layer<'_>, Cycles)) -> Self {
        let ([across, down], size) = (layer.window, layer.output.size);
        let mut operation = format!("{:?}", layer.op).to_lowercase();
        if layer.taps() > 1 || layer.op == Op::Conv {
            operation += &format!(" {}x{}", down.size, across.size);
        }
        Self {
            operation,
            output: [size.height, size.width, size.channels],
            bytes: 2 * WORDS + layer.data.len(),
            scratch_bytes: layer.output.rows * size.row(),
            estimated_instructions: instructions(cycles),
            estimated_cycles: cycles.on(Cpu::M4) as u64,
        }
    }
}

impl TrunkSummary {
    pub fn new(trunk: &Trunk) -> Self {
        let (view, [input_scale, output_scale]) = (trunk.view(), trunk.view().scales);
        let layers = Layers::new(view.layers(), each_layer(view));
        let ends = |brightness: &Brightness| {
            let [gain, offset] = brightness.map(|bytes| i32::from_le_bytes(bytes) as f32 / 65536.0);
            let value = |pixel: f32| {
                (pixel * gain + offset - 0.5 - f32::from(input_scale.zero)) * input_scale.step
            };
            [0.0, 255.0].map(|pixel| (value(pixel) * 1000.0).round() / 1000.0 + 0.0)
        };
        let scaling = view.layer(0).unwrap_or_default().data;
        Self {
            bytes: trunk.section().len(),
            estimated_instructions: layers
                .0
                .iter()
                .map(|layer| layer.estimated_instructions)
                .sum(),
            input_scale,
            output_scale,
            pixels: scaling
                .as_chunks()
                .0
                .as_chunks()
                .0
                .iter()
                .map(ends)
                .collect(),
            layers,
        }
    }

    /// The layers and their cost, in a few words.
    pub fn brief(&self) -> String {
        let cycles: u64 = self.layers.0.iter().map(|it| it.estimated_cycles).sum();
        let [cycles, instructions] =
            [cycles, self.estimated_instructions].map(|it| it as f64 / 1e6);
        format!(
            "{} layers, of about {cycles:.2} M cycles and {instructions:.2} M instructions on a Cortex-M4",
            self.layers.0.len() - 1
        )
    }

    /// How pixels are scaled.
    pub fn scaling(&self) -> Option<String> {
        let mut each = Vec::from_iter(
            self.pixels
                .iter()
                .map(|[black, white]| format!("{black} to {white}")),
        );
        if each.iter().all(|one| *one == each[0]) {
            each.truncate(1);
        }
        (!each.is_empty()).then(|| format!("black to white is {}", each.join(", ")))
    }
}

impl fmt::Display for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{:22}{:>16}{:>9}{:>9}{:>14}",
            "", "output, HxWxC", "bytes", "scratch", "M4 cycles"
        )?;
        for (index, layer) in self.0.iter().enumerate() {
            let LayerSummary {
                operation,
                bytes,
                scratch_bytes,
                estimated_cycles,
                ..
            } = layer;
            let output = layer.output.map(|side| side.to_string()).join("x");
            writeln!(
                f,
                "{index:>4}  {operation:16}{output:>16}{bytes:>9}{scratch_bytes:>9}{estimated_cycles:>14}"
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for TrunkSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "trunk: {}\n{}", self.brief(), self.layers)?;
        for (end, Scale { step, zero }) in
            [("input", self.input_scale), ("output", self.output_scale)]
        {
            let sign = if zero < 0 { '+' } else { '-' };
            writeln!(
                f,
                "an int8 {end} q stands for {step} (q {sign} {})",
                zero.unsigned_abs()
            )?;
        }
        self.scaling()
            .map_or(Ok(()), |scaling| writeln!(f, "in a picture, {scaling}"))
    }
}

/// Whether a board's camera firmware can take a model.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    board: &'static str,
    fits: bool,
    max_model_bytes: usize,
    /// The model's scratch and, if it takes frames, one from the camera.
    needed_ram_bytes: usize,
    ram_bytes: usize,
    mhz: u32,
    /// The time of the model's estimated cycles, if it fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_ms: Option<f64>,
    #[serde(skip)]
    model_bytes: usize,
}

/// The real boards, each with its core and the clock that its programs set, in MHz.
const BOARDS: [(MemoryMap, Cpu, u32); 2] = [
    (MemoryMap::PICO, Cpu::M0Plus, 125),
    (MemoryMap::NRF52840_DK, Cpu::M4, 64),
];

/// How `model`, which has this `estimate`, fits each real board.
pub fn fits(model: &Model<'_>, estimate: Option<&Estimate>) -> Vec<Fit> {
    let fit = |&(ref map, cpu, mhz): &(MemoryMap, Cpu, u32)| {
        let (max_model_bytes, ram_bytes) = (
            map.slot_size as usize - RECORD_AREA,
            map.work_size? as usize,
        );
        let needed_ram_bytes = camera_bytes(model, Regions::of(model).frame_from((320, 240)))
            .unwrap_or(0)
            .max(tinyvote_firmware::scratch_size(model));
        let model_bytes = model.bytes().len();
        let fits = model_bytes <= max_model_bytes && needed_ram_bytes <= ram_bytes;
        Some(Fit {
            board: map.name,
            fits,
            max_model_bytes,
            needed_ram_bytes,
            ram_bytes,
            mhz,
            estimated_ms: (estimate.filter(|_| fits)).map(|it| it.on(cpu) / f64::from(mhz) / 1e3),
            model_bytes,
        })
    };
    // The boards' programs have no microphone or accelerometer.
    let has_sensor = !matches!(model.kind(), tinyvote_format::Kind::Signal { .. });
    BOARDS
        .iter()
        .filter(|_| has_sensor)
        .filter_map(fit)
        .collect()
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            board,
            max_model_bytes,
            needed_ram_bytes,
            ram_bytes,
            ..
        } = self;
        match (self.fits, self.model_bytes > *max_model_bytes) {
            (true, _) => match self.estimated_ms.map(|ms| time(rounded(ms, 2))) {
                Some(time) => write!(f, "fits {board}, about {time} at {} MHz", self.mhz),
                None => write!(f, "fits {board}"),
            },
            (_, true) => write!(
                f,
                "too large for {board}, whose slots hold {max_model_bytes} bytes"
            ),
            _ => write!(
                f,
                "needs {needed_ram_bytes} bytes of RAM, and {board} has {ram_bytes}"
            ),
        }
    }
}
