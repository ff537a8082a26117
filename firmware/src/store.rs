//! Two model slots in flash.
