//! Where a model of patches finds novelty: as columns of predictions, and laid over the pictures.

use super::canvas::Canvas;
use crate::base::error::Result;
use crate::data::{Examples, Origins, Raw, pictures::Picture};
use crate::model::{Heat, Trained};
use tinyvote_firmware::scan::Rect;

/// A picture, and the map of each of its regions or of its whole.
pub(super) struct Mapped {
    picture: Picture,
    parts: Vec<(Rect, Heat)>,
}

impl Mapped {
    /// What `trained` makes of picture `file` of `examples`, if it scores patches and they are pictures.
    pub fn new(trained: &Trained, examples: &Examples, file: usize) -> Result<Option<Self>> {
        let (Raw::Frames(paths, opening), Some(_)) = (examples.raw(), trained.model().patches())
        else {
            return Ok(None);
        };
        let (picture, model) = (opening.open(&paths[file])?, trained.model());
        let (width, height) = picture.layout().size();
        let whole = Rect {
            x: 0,
            y: 0,
            width,
            height,
        };
        let places = match examples.origins {
            Origins::Regions(..) => Vec::from_iter(model.regions().map(|it| Rect::from(&it))),
            _ => vec![whole],
        };
        let rows = Vec::from_iter(file * places.len()..(file + 1) * places.len());
        let maps = trained.maps(&examples.dataset.select(&rows))?;
        let parts = places.into_iter().zip(maps).collect();
        Ok(Some(Self { picture, parts }))
    }

    /// The picture under its maps, at no more than `side` pixels a side.
    pub fn canvas(&self, side: u32) -> Canvas {
        let mut canvas = Canvas::new(&self.picture, side);
        (self.parts.iter()).for_each(|(part, heat)| canvas.heat(heat, *part));
        canvas
    }
}

/// The columns `x`, `y`, `w` and `h` of each example's worst patch, in its picture's own pixels.
pub(super) fn worst_places(
    trained: &Trained,
    examples: &Examples,
) -> Result<Vec<(&'static str, Vec<String>)>> {
    let (Raw::Frames(paths, _), Some(_)) = (examples.raw(), trained.model().patches()) else {
        return Ok(Vec::new());
    };
    let mut columns = ["x", "y", "w", "h"].map(|name| (name, Vec::new()));
    for file in 0..paths.len() {
        for (part, heat) in Mapped::new(trained, examples, file)?
            .iter()
            .flat_map(|it| &it.parts)
        {
            let (worst, _) = heat.map().worst((part.width, part.height));
            let cells = [
                part.x + worst.x,
                part.y + worst.y,
                worst.width,
                worst.height,
            ];
            (columns.iter_mut().zip(cells)).for_each(|(column, it)| column.1.push(it.to_string()));
        }
    }
    Ok(columns.into())
}
