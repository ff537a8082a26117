//! What a user may say about an imported network.

/// What the outputs of an imported network mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum ImportTask {
    /// The evidence for each class
    Classes,
    /// One number
    Number,
    /// A FOMO grid or, with anchors, the boxes of a Darknet YOLO
    Boxes,
}

/// How a network is imported.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// What the outputs mean. By default they are classes if they are plainly the probabilities of
    /// some, or if `classes` are given; `anchors`, or classes for a grid, make them boxes. Otherwise
    /// the model only gives its outputs.
    pub task: Option<ImportTask>,
    /// The width and height of each of a YOLO's anchors, in pixels of its input, the smallest first.
    pub anchors: Vec<(f32, f32)>,
    /// The name of each output's class, of two classes for a single output, or of a detector's
    /// objects. By default they are numbered.
    pub classes: Vec<String>,
    /// The values that the network was trained with for a black and a white pixel: one pair, or one
    /// each for red, green and blue. By default it is 0 to 1, -1 to 1 or 0 to 255, if the input's
    /// range is near one of those. Otherwise the model takes no pictures.
    pub pixels: Vec<(f32, f32)>,
    /// The terms of the network, to be stored in the model.
    pub terms: Option<String>,
}
