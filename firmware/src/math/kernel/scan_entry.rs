//! The ways into the scan's tuned kernels. Each macro defines the function of the portable
//! kernel's name, which checks the lengths that the assembly relies on and then calls it.

/// `$kernel(taps, pixels, end of taps, dots)`.
macro_rules! correlate {
    ($kernel:ident) => {
        /// As the portable `correlate`.
        #[inline(always)]
        pub fn correlate(taps: &[Tap], pixels: &[i8], reach: usize) -> [i32; 4] {
            let (mut dots, taps) = (core::mem::MaybeUninit::uninit(), taps.as_ptr_range());
            if pixels.len() < reach + $crate::math::kernel::shapes::TAP_PIXELS {
                return tinyvote_format::proved::broken();
            }
            if taps.start == taps.end {
                return [0; 4];
            }
            // SAFETY: the kernel reads the taps and the pixels under each, whose offset `Gate::aim`
            // keeps within `reach`. It writes four dots.
            unsafe {
                $kernel(taps.start, pixels.as_ptr(), taps.end, dots.as_mut_ptr());
                dots.assume_init()
            }
        }
    };
}

/// `$kernel(taps, pixels, end of taps, to)`.
macro_rules! gather {
    ($kernel:ident) => {
        /// As the portable `gather`.
        #[inline(always)]
        pub fn gather(taps: &[Tap], pixels: &[i8], reach: usize, to: &mut [[u32; 2]]) {
            if pixels.len() < reach + 12 || taps.is_empty() || to.len() != taps.len() {
                return tinyvote_format::proved::broken();
            }
            let taps = taps.as_ptr_range();
            // SAFETY: as in `correlate`, and there are two words for each tap.
            unsafe { $kernel(taps.start, pixels.as_ptr(), taps.end, to.as_mut_ptr()) }
        }
    };
}

/// `$kernel(neurons, dots, weights, count, gain, shift)`.
macro_rules! rectify {
    ($kernel:ident) => {
        /// As the portable `rectify`.
        #[inline(always)]
        pub fn rectify(layer: &Rectifiers<'_>, dots: &[i32], gain: i32) -> i32 {
            let (neurons, weights, count) = (layer.neurons, layer.weights, dots.len());
            if count == 0 || neurons.len() != count || weights.len() != count {
                return tinyvote_format::proved::broken();
            }
            let (neurons, shift) = (neurons.as_ptr(), layer.shift.into());
            // SAFETY: the kernel reads `count` of each, which is at least one.
            unsafe { $kernel(neurons, dots.as_ptr(), weights.as_ptr(), count, gain, shift) }
        }
    };
}

/// `$kernel(upper, lower, to, words, part)`.
macro_rules! blend {
    ($kernel:ident) => {
        /// As the portable `blend`.
        #[inline(always)]
        pub fn blend(upper: &[[u8; 4]], lower: &[[u8; 4]], part: u32, to: &mut [u32]) {
            if to.is_empty() || upper.len() != to.len() || lower.len() != to.len() {
                return tinyvote_format::proved::broken();
            }
            // SAFETY: the kernel reads and writes that many words, which is at least one.
            unsafe {
                $kernel(
                    upper.as_ptr(),
                    lower.as_ptr(),
                    to.as_mut_ptr(),
                    to.len(),
                    part,
                )
            }
        }
    };
}

/// `$kernel(from, at, to, words, step)`.
macro_rules! interpolate {
    ($kernel:ident) => {
        /// As the portable `interpolate`.
        #[inline(always)]
        pub fn interpolate(from: &[u8], at: usize, step: usize, to: &mut [u32]) {
            if !(1..1 << 16).contains(&to.len())
                || at >= 256
                || !(256..512).contains(&step)
                || ((at + (4 * to.len() - 1) * step) >> 8) + 1 >= from.len()
            {
                return tinyvote_format::proved::broken();
            }
            // SAFETY: the kernel fills `to`, and reads up to the pixel after its last sample.
            unsafe { $kernel(from.as_ptr(), at, to.as_mut_ptr(), to.len(), step) }
        }
    };
}

/// `$kernel(upper, lower, to, words)`.
macro_rules! halve {
    ($kernel:ident) => {
        /// As the portable `halve`.
        #[inline(always)]
        pub fn halve(upper: &[[u32; 2]], lower: &[[u32; 2]], to: &mut [u32]) {
            if to.is_empty() || upper.len() != to.len() || lower.len() != to.len() {
                return tinyvote_format::proved::broken();
            }
            // SAFETY: the kernel reads and writes that many items, which is at least one.
            unsafe { $kernel(upper.as_ptr(), lower.as_ptr(), to.as_mut_ptr(), to.len()) }
        }
    };
}

/// `$kernel::<LEAVES>(columns, entering, leaving, count)`, which reads `leaving` only if one leaves.
macro_rules! slide {
    ($kernel:ident) => {
        /// As the portable `slide`.
        #[inline(always)]
        pub fn slide(columns: &mut [Column], entering: &[i8], leaving: Option<&[i8]>) {
            let (count, old) = (columns.len(), leaving.unwrap_or(entering));
            if count == 0 || entering.len() != count || old.len() != count {
                return tinyvote_format::proved::broken();
            }
            let (columns, new, old) = (columns.as_mut_ptr(), entering.as_ptr(), old.as_ptr());
            // SAFETY: the kernel reads and writes that many items, which is at least one.
            unsafe {
                match leaving {
                    Some(_) => $kernel::<1>(columns, new, old, count),
                    None => $kernel::<0>(columns, new, old, count),
                }
            }
        }
    };
}

pub(crate) use {blend, correlate, gather, halve, interpolate, rectify, slide};
