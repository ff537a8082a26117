//! Pictures: reading them, and training and judging detectors.
