//! Sets of rows, as bits.

/// A set of row numbers.
#[derive(Clone, Debug)]
pub struct RowSet(Vec<u64>);

impl RowSet {
    /// The rows from 0 up to `count`.
    pub fn all(count: usize) -> Self {
        let word = |first: usize| u64::MAX >> (first + 64).saturating_sub(count);
        Self((0..count).step_by(64).map(word).collect())
    }

    /// The places of the `values` that are at least `bound`.
    pub fn at_least(values: &[u8], bound: u8) -> Self {
        let word = |values: &[u8]| {
            let mut flags = [0; 64];
            flags
                .iter_mut()
                .zip(values)
                .for_each(|(flag, &value)| *flag = u8::from(value >= bound));
            // The product gathers the low bits of eight bytes in its top byte.
            let byte = |&flags| u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            flags
                .as_chunks()
                .0
                .iter()
                .rfold(0, |word, flags| word << 8 | byte(flags))
        };
        Self(values.chunks(64).map(word).collect())
    }

    /// The rows in both sets.
    pub fn and(mut self, other: &Self) -> Self {
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(word, other)| *word &= other);
        self
    }

    /// The number of rows in both sets.
    pub fn shared_with(&self, other: &Self) -> usize {
        self.0
            .iter()
            .zip(&other.0)
            .map(|(a, b)| (a & b).count_ones() as usize)
            .sum()
    }

    /// The rows, rising.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(index, &word)| ones(word).map(move |bit| index * 64 + bit))
    }
}

/// The places of the set bits of `word`.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
