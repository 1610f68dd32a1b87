//! Prefix codes that are made at run time, from how often each symbol has come.
//!
//! A code is known by its words' lengths alone. Symbol 0 is always all zeros, however long, so that a frame in which
//! nothing happens stays all zeros under any code.

use smallvec::SmallVec;

use crate::wire::{BitReader, BitWriter, DecodeError, unzigzag, zigzag};

const MAX_LENGTH: u8 = 24;

/// The length of each symbol's word.
pub(crate) type Lengths = SmallVec<[u8; 40]>;

/// The bits of one symbol, with the first in the lowest place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    bits: u32,
    len: u8,
}

impl Word {
    pub(crate) const ONE: Self = Self { bits: 1, len: 1 };

    #[inline]
    pub(crate) fn len(self) -> u8 {
        self.len
    }

    #[inline]
    pub(crate) fn write(self, writer: &mut BitWriter) {
        writer.write_bits(self.bits.into(), self.len.into());
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PrefixCode {
    words: Box<[Word]>,
    /// The symbols, from the shortest word to the longest.
    by_length: Box<[u8]>,
}

impl PrefixCode {
    /// The lengths must be those of a prefix code, of from 1 to 256 symbols.
    pub(crate) fn new(lengths: &[u8]) -> Self {
        let mut by_length: Box<[u8]> = (0..=u8::MAX).take(lengths.len()).collect();
        by_length.sort_by_key(|&symbol| lengths[usize::from(symbol)]);
        let mut words: Box<[Word]> = lengths.iter().map(|&len| Word { bits: 0, len }).collect();
        // Each word is a binary fraction, and the next begins where that one's share of the whole ends.
        let mut fraction = 0_u64;
        for &symbol in &by_length {
            let word = &mut words[usize::from(symbol)];
            word.bits = (fraction as u32).reverse_bits();
            fraction += 1 << (32 - word.len);
        }
        debug_assert_eq!(fraction, 1 << 32, "{lengths:?}");
        let first = words[0].bits;
        for word in &mut words {
            word.bits = (word.bits ^ first) & ((1 << word.len) - 1);
        }
        Self { words, by_length }
    }

    #[inline]
    pub(crate) fn symbols(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub(crate) fn word(&self, symbol: usize) -> Word {
        self.words[symbol]
    }

    pub(crate) fn lengths(&self) -> Lengths {
        self.words.iter().map(|word| word.len).collect()
    }

    /// It tries the commonest symbols first.
    #[inline]
    pub(crate) fn read(&self, reader: &mut BitReader<'_>) -> Result<usize, DecodeError> {
        let mut read = Word::default();
        for &symbol in &self.by_length {
            let word = self.words[usize::from(symbol)];
            if word.len > read.len {
                read.bits |= (reader.read_bits((word.len - read.len).into())? as u32) << read.len;
                read.len = word.len;
            }
            if word == read {
                return Ok(symbol.into());
            }
        }
        Err(DecodeError::Invalid)
    }
}

/// The lengths that treat so many symbols alike, as nearly as whole bits can.
pub(crate) fn even_lengths(symbols: usize) -> Lengths {
    let bits = symbols.ilog2();
    let short = (2 << bits) - symbols;
    (0..symbols).map(|symbol| bits as u8 + u8::from(symbol >= short)).collect()
}

/// Huffman's lengths. No weight may be less than a 50,000th of their sum, or a word would be too long.
pub(crate) fn best_lengths(weights: &[u64]) -> Lengths {
    // Each symbol starts as a tree of its own. The two lightest trees join, which lengthens all their words.
    let mut trees: SmallVec<[(u64, usize); 40]> = weights.iter().copied().zip(0..).collect();
    let mut tree_of: SmallVec<[usize; 40]> = (0..weights.len()).collect();
    let mut lengths = Lengths::from_elem(0, weights.len());
    trees.sort_unstable_by(|a, b| b.cmp(a));
    while let (Some(light), Some(heavy)) = (trees.pop(), trees.pop()) {
        for (tree, length) in tree_of.iter_mut().zip(&mut lengths) {
            if *tree == light.1 || *tree == heavy.1 {
                *tree = heavy.1;
                *length += 1;
            }
        }
        let joined = (light.0 + heavy.0, heavy.1);
        trees.insert(trees.partition_point(|&other| other > joined), joined);
    }
    debug_assert!(lengths.iter().all(|&length| length <= MAX_LENGTH));
    lengths
}

/// Each goes as its difference from the one before.
pub(crate) fn write_lengths(lengths: &[u8], writer: &mut BitWriter) {
    let mut last = 0;
    for length in lengths.iter().copied().map(i64::from) {
        writer.write_gamma(zigzag(length - last));
        last = length;
    }
}

/// It refuses lengths whose words would overlap, or would leave some bits with no meaning.
pub(crate) fn read_lengths(
    symbols: usize,
    reader: &mut BitReader<'_>,
) -> Result<Lengths, DecodeError> {
    let (mut lengths, mut last, mut sum) = (Lengths::new(), 0_i64, 0_u64);
    for _ in 0..symbols {
        last = last.saturating_add(unzigzag(reader.read_gamma()?));
        let length = u8::try_from(last).ok().filter(|&length| length <= MAX_LENGTH);
        let length = length.ok_or(DecodeError::Invalid)?;
        sum += 1 << (MAX_LENGTH - length);
        lengths.push(length);
    }
    if sum == 1 << MAX_LENGTH { Ok(lengths) } else { Err(DecodeError::Invalid) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_commonest_symbol_is_the_shortest_and_the_first_is_all_zeros() {
        let code = PrefixCode::new(&best_lengths(&[1, 10, 2, 5]));
        let words = [(0b000, 3), (0b1, 1), (0b100, 3), (0b10, 2)];
        assert_eq!(*code.words, words.map(|(bits, len)| Word { bits, len }));
    }

    proptest! {
        #[test]
        fn a_code_and_its_symbols_read_back_within_a_bit_of_the_entropy(
            weights in prop::collection::vec(prop_oneof![1_u64..4, 1_u64..500], 1..100),
        ) {
            let (lengths, mut writer) = (best_lengths(&weights), BitWriter::new());
            let code = PrefixCode::new(&lengths);
            write_lengths(&lengths, &mut writer);
            for symbol in 0..weights.len() {
                code.word(symbol).write(&mut writer);
            }

            let mut reader = BitReader::new(writer.finish());
            let read = PrefixCode::new(&read_lengths(weights.len(), &mut reader).unwrap());
            for symbol in 0..weights.len() {
                prop_assert_eq!(read.read(&mut reader), Ok(symbol));
            }
            prop_assert!(reader.finish().is_ok() && code.word(0).bits == 0);
            let total = weights.iter().sum::<u64>() as f64;
            let excess = weights.iter().zip(&lengths).map(|(&weight, &length)| {
                let share = weight as f64 / total;
                share * (f64::from(length) + libm::log2(share))
            });
            prop_assert!(excess.sum::<f64>() < 1.0);
        }

        #[test]
        fn any_lengths_that_are_accepted_give_every_word_a_meaning(symbols in 1_usize..5, lengths: [u8; 4], word: [u8; 4]) {
            if let Ok(lengths) = read_lengths(symbols, &mut BitReader::new(&lengths)) {
                prop_assert!(PrefixCode::new(&lengths).read(&mut BitReader::new(&word)).is_ok());
            }
        }
    }
}
