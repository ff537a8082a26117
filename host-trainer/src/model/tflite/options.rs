//! The settings of an operator, whichever of the schema's tables holds them.

use super::checks::{MOST_DIMENSIONS, Result, list};
use super::schema::{Activation, OptionsRef, Padding};

/// A setting that an operator does not have keeps its default. Pairs are across, then down.
#[derive(Default)]
pub struct Options {
    /// Whether the input is left without padding, which the schema calls valid.
    pub is_unpadded: bool,
    pub stride: [i32; 2],
    pub dilation: Option<[i32; 2]>,
    /// A pool's window.
    pub filter: [i32; 2],
    pub activation: Option<Activation>,
    pub has_shuffled_weights: bool,
    pub keep_dims: bool,
    /// What a softmax multiplies its input by.
    pub beta: f32,
    /// A leaky ReLU's slope below zero.
    pub alpha: f32,
    /// Whether a resizing keeps the corner pixels, or goes by the pixels' middles.
    pub align_corners: bool,
    pub half_pixel_centres: bool,
    /// The axis that is joined.
    pub axis: i32,
    /// A reshape's new shape, or the axes that are squeezed.
    pub dimensions: Vec<i32>,
    /// Whether a slice runs from the start, runs to the end, or takes a single value.
    pub begin_mask: bool,
    pub end_mask: bool,
    pub shrink_axis_mask: bool,
}

impl Options {
    pub fn read(table: OptionsRef<'_>) -> Result<Self> {
        let mut own = Self::default();
        // The three tables of a window have these fields, in different places.
        macro_rules! window {
            ($table:ident) => {
                own.is_unpadded = $table.padding()? == Padding::Valid;
                own.stride = [$table.stride_w()?, $table.stride_h()?];
                own.activation = Some($table.activation()?);
            };
        }
        match table {
            OptionsRef::Conv(table) => {
                window!(table);
                own.dilation = Some([table.dilation_w()?, table.dilation_h()?]);
            }
            OptionsRef::Depthwise(table) => {
                window!(table);
                own.dilation = Some([table.dilation_w()?, table.dilation_h()?]);
            }
            OptionsRef::Pool(table) => {
                window!(table);
                own.filter = [table.filter_width()?, table.filter_height()?];
            }
            OptionsRef::FullyConnected(table) => {
                own.activation = Some(table.activation()?);
                own.has_shuffled_weights = table.weights_format()? != 0;
                own.keep_dims = table.keep_dims()?;
            }
            OptionsRef::Concatenation(table) => {
                (own.axis, own.activation) = (table.axis()?, Some(table.activation()?));
            }
            OptionsRef::Add(table) | OptionsRef::Sub(table) | OptionsRef::Mul(table) => {
                own.activation = Some(table.activation()?);
            }
            OptionsRef::StridedSlice(table) => {
                own.begin_mask = table.begin_mask()? != 0;
                own.end_mask = table.end_mask()? != 0;
                own.shrink_axis_mask = table.shrink_axis_mask()? != 0;
            }
            OptionsRef::ResizeNearest(table) => {
                own.align_corners = table.align_corners()?;
                own.half_pixel_centres = table.half_pixel_centres()?;
            }
            OptionsRef::Softmax(table) => own.beta = table.beta()?,
            OptionsRef::LeakyRelu(table) => own.alpha = table.alpha()?,
            OptionsRef::Reducer(table) => own.keep_dims = table.keep_dims()?,
            OptionsRef::Reshape(table) => {
                own.dimensions = list(table.new_shape()?, MOST_DIMENSIONS)?
            }
            OptionsRef::Squeeze(table) => {
                own.dimensions = list(table.squeeze_dims()?, MOST_DIMENSIONS)?
            }
            _ => {}
        }
        own.activation.take_if(|fused| *fused == Activation::None);
        Ok(own)
    }
}
