//! The loaded model, kept between requests.

use crate::store::{MappedFlash, Store};
use core::cell::OnceCell;
use tinyvote_format::{Model, proved::Proved};

/// A store's active model, loaded when it is first needed and then kept.
///
/// Loading reads the whole file, which the many small writes of an upload should not each pay for.
pub struct Held<'a, F> {
    store: &'a Store<F>,
    model: OnceCell<Option<Model<'a>>>,
}

impl<'a, F: MappedFlash> Held<'a, F> {
    /// Borrows `store` until the next update.
    pub fn new(store: &'a Store<F>) -> Self {
        Self {
            store,
            model: OnceCell::new(),
        }
    }

    /// The active model, if there is one.
    #[inline(never)]
    pub fn model(&self) -> Option<&Model<'a>> {
        // `get_or_init` could panic, if it were called from within itself.
        if self.model.get().is_none() {
            self.model.set(self.store.model()).ok().proved();
        }
        self.model.get()?.as_ref()
    }

    pub(crate) fn store(&self) -> &'a Store<F> {
        self.store
    }
}
