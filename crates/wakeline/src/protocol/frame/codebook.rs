//! The prefix codes in which blocks are written. There is one codebook for a whole server, which fits it to its own
//! players as they play, and tells every client of each code that it replaces.
//!
//! No code is chosen by an actor's state. So a client can read past the inputs of an actor that it lacks.

use crate::{
    input::axes::{Axis, Sort},
    protocol::prefix::{
        Lengths, PrefixCode, Word, best_lengths, even_lengths, read_lengths, write_lengths,
    },
    wire::{BitReader, BitWriter, DecodeError, bit_width},
};

/// A seat's inputs are written so many ticks at a time.
pub(super) const SPAN_TICKS: usize = 3;
/// What can come after one axis of a span: nothing, the next axis, or a later one.
pub(super) const SEQUELS: usize = 3;
/// How many codes each number has for its values.
pub(super) const NUMBER_CONTEXTS: usize = 8;
/// Numbers below this are classes of their own.
const SMALL: u64 = 4;
const GAP_CONTEXTS: usize = class_of(u32::MAX as u64) + 1;

/// Numbers of one width are so nearly as common as each other that they share a symbol.
#[inline]
pub(super) const fn class_of(number: u64) -> usize {
    if number < SMALL { number as usize } else { bit_width(number) as usize + 1 }
}

/// The lowest number of a class, and how many bits tell its numbers apart.
#[inline]
pub(super) const fn class_range(class: usize) -> (u64, u32) {
    if class < SMALL as usize { (class as u64, 0) } else { (1 << (class - 2), class as u32 - 2) }
}

/// Names one code of a codebook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CodeId(u16);

impl CodeId {
    /// The code of a block's first symbols, which has so many spans. A block with none has a code with one, empty word.
    #[inline]
    pub(crate) fn opening(spans: usize) -> Self {
        Self(spans.checked_sub(1).map_or(0, |most| 1 + 2 * class_of(most as u64)) as u16)
    }

    /// The code of the gap before a block's later spans, while so many are left.
    #[inline]
    pub(super) fn gap(spans: usize) -> Self {
        Self(Self::opening(spans).0 + u16::from(spans > 0))
    }

    /// How many codes there are for openings and gaps, which come first.
    pub(crate) const OF_BLOCKS: usize = 1 + 2 * GAP_CONTEXTS;
    pub(super) const FIRST_AXIS: Self = Self(Self::OF_BLOCKS as u16);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// The codes of one axis.
#[derive(Clone, Copy)]
pub(super) struct AxisCodes(u16);

impl AxisCodes {
    /// The ticks in which the axis changes, and its sequel.
    #[inline]
    pub(super) fn ticks(self, is_first: bool) -> CodeId {
        CodeId(self.0 + u16::from(!is_first))
    }

    /// How many axes are passed over after the one that follows it.
    #[inline]
    pub(super) fn skip(self) -> CodeId {
        CodeId(self.0 + 2)
    }

    #[inline]
    pub(super) fn value(self, context: usize) -> CodeId {
        CodeId(self.0 + 3 + context as u16)
    }
}

/// One code, as it is to be from the next frame on.
pub(crate) struct Revision {
    pub(crate) id: CodeId,
    pub(crate) lengths: Lengths,
}

pub(crate) struct Codebook {
    codes: Vec<PrefixCode>,
    axes: Vec<(Axis, AxisCodes)>,
}

impl Codebook {
    /// These codes assume only that most blocks are empty.
    pub(crate) fn new(axes: &[Axis]) -> Self {
        let mut lengths = vec![even_lengths(1)];
        for context in 0..GAP_CONTEXTS {
            // The end of the block, then the classes of gap, and in an opening code the mark of an event.
            for others in [context + 2, context + 1] {
                let others = even_lengths(others).into_iter().map(|length| length + 1);
                lengths.push([1].into_iter().chain(others).collect());
            }
        }
        lengths.push(even_lengths(axes.len().max(1)));
        let mut coded = Vec::new();
        for (index, &axis) in axes.iter().enumerate() {
            coded.push((axis, AxisCodes(lengths.len() as u16)));
            let later = axes.len() - 1 - index;
            let ticks = (1 << SPAN_TICKS) * (later + 1).min(SEQUELS);
            let (contexts, values) = match axis.sort {
                Sort::Level => (1, 1 << axis.bits),
                Sort::Number => (NUMBER_CONTEXTS, class_of(u64::MAX >> (64 - axis.bits)) + 1),
                Sort::Switches | Sort::Presses => {
                    (1, axis.bits as usize + usize::from(axis.bits != 1))
                }
            };
            lengths.extend([ticks, ticks, later.saturating_sub(1).max(1)].map(even_lengths));
            lengths.extend(std::iter::repeat_n(even_lengths(values), contexts));
        }
        Self { codes: lengths.iter().map(|it| PrefixCode::new(it)).collect(), axes: coded }
    }

    /// The codes that a game starts from. Hidden actors' inputs are never counted, so a game that hides starts from a
    /// guess: that numbers change in most ticks and by little, the first ones most often, and other axes now and then.
    pub(crate) fn starting(axes: &[Axis], hides: bool) -> Self {
        let mut book = Self::new(axes);
        if !hides || axes.is_empty() {
            return book;
        }
        let mut weigh = |id: CodeId, weight: &dyn Fn(usize) -> u64| {
            let code = &mut book.codes[id.index()];
            *code =
                PrefixCode::new(&best_lengths(&Vec::from_iter((0..code.symbols()).map(weight))));
        };
        let is_number = |axis: &Axis| axis.sort == Sort::Number;
        let halved = |most: u64, times: usize| (most >> times.min(63)).max(1);
        weigh(CodeId::FIRST_AXIS, &|index| {
            let earlier = axes[..index].iter().filter(|it| is_number(it)).count();
            if is_number(&axes[index]) { halved(32, 2 * earlier) } else { 2 }
        });
        for &(axis, codes) in &book.axes {
            for is_first in [true, false] {
                weigh(codes.ticks(is_first), &|symbol| {
                    let (sequel, ticks) = (symbol >> SPAN_TICKS, symbol % (1 << SPAN_TICKS));
                    let weight = match (ticks.count_ones(), is_number(&axis)) {
                        (0, _) if is_first => 1,
                        (0 | 3, true) | (1, false) => 16,
                        (_, true) => 6,
                        (_, false) => 2,
                    };
                    weight * [4, if is_number(&axis) { 4 } else { 1 }, 1][sequel]
                });
            }
            for context in (0..NUMBER_CONTEXTS).filter(|_| is_number(&axis)) {
                let largest_likely = if context < 2 { 1 + context } else { 2 * context - 4 };
                weigh(codes.value(context), &|class| {
                    halved(256, class.saturating_sub(largest_likely))
                });
            }
        }
        book
    }

    pub(crate) fn codes(&self) -> impl Iterator<Item = (CodeId, &PrefixCode)> {
        (0..).map(CodeId).zip(&self.codes)
    }

    #[inline]
    pub(crate) fn code(&self, id: CodeId) -> &PrefixCode {
        &self.codes[id.index()]
    }

    #[inline]
    pub(super) fn axis(&self, index: usize) -> (Axis, AxisCodes) {
        self.axes[index]
    }

    pub(super) fn has_axes(&self) -> bool {
        !self.axes.is_empty()
    }

    /// The symbol of an opening code that says an event follows, and its word.
    #[inline]
    pub(crate) fn event_mark(&self, opening: CodeId) -> (usize, Word) {
        let code = self.code(opening);
        (code.symbols() - 1, code.word(code.symbols() - 1))
    }

    pub(crate) fn revise(&mut self, revision: &Revision) {
        self.codes[revision.id.index()] = PrefixCode::new(&revision.lengths);
    }

    pub(crate) fn write_revision(&self, revision: &Revision, writer: &mut BitWriter) {
        writer.write_choice(revision.id.index(), self.codes.len());
        write_lengths(&revision.lengths, writer);
    }

    pub(crate) fn read_revision(
        &self,
        reader: &mut BitReader<'_>,
    ) -> Result<Revision, DecodeError> {
        let id = CodeId(reader.read_choice(self.codes.len())? as u16);
        Ok(Revision { id, lengths: read_lengths(self.code(id).symbols(), reader)? })
    }
}

/// How often each symbol of each code has been written.
pub(crate) struct Tally(Vec<Counts>);

#[derive(Clone)]
pub(crate) struct Counts {
    /// Each writing counts once for each client that gets it.
    pub(crate) copies: Box<[u64]>,
    pub(crate) writings: u64,
}

impl Tally {
    pub(crate) fn new(book: &Codebook) -> Self {
        let counts =
            |code: &PrefixCode| Counts { copies: vec![0; code.symbols()].into(), writings: 0 };
        Self(book.codes.iter().map(counts).collect())
    }

    #[inline]
    pub(crate) fn count(&mut self, id: CodeId, symbol: usize, copies: u32) {
        let counts = &mut self.0[id.index()];
        counts.copies[symbol] += u64::from(copies);
        counts.writings += u64::from(copies > 0);
    }

    pub(crate) fn of(&mut self, id: CodeId) -> &mut Counts {
        &mut self.0[id.index()]
    }
}

/// Writes symbols for so many clients, and counts them.
pub(crate) struct SymbolWriter<'a> {
    pub(crate) book: &'a Codebook,
    pub(crate) tally: &'a mut Tally,
    pub(crate) copies: u32,
    pub(crate) bits: &'a mut BitWriter,
}

impl SymbolWriter<'_> {
    #[inline]
    pub(super) fn write(&mut self, id: CodeId, symbol: usize) {
        self.book.code(id).word(symbol).write(self.bits);
        self.tally.count(id, symbol, self.copies);
    }
}
