//! What every part of a file is held to, and the fault if it is not.

use crate::base::error::ImportFault;
use planus::{Vector, VectorRead};

pub type Result<T> = std::result::Result<T, ImportFault>;

/// The most dimensions of a tensor.
pub const MOST_DIMENSIONS: usize = 8;

/// Fails as damaged unless `holds`.
pub fn require(holds: bool) -> Result<()> {
    holds.then_some(()).ok_or(ImportFault::Damaged)
}

impl From<planus::Error> for ImportFault {
    fn from(_: planus::Error) -> Self {
        Self::Damaged
    }
}

/// A list of at most `most` numbers, which is empty if it is absent.
pub fn list<'a, T: VectorRead<'a> + 'a>(
    list: Option<Vector<'a, T>>,
    most: usize,
) -> Result<Vec<T>> {
    let list = list.unwrap_or(Vector::new_empty());
    require(list.len() <= most)?;
    Ok(list.iter().collect())
}
