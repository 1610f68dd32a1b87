//! Fits the codebook to what this server's players do. Telling every client of a new code costs bytes, so a code is
//! replaced only once a better one would already have saved more than that.

use smallvec::SmallVec;

use crate::{
    protocol::{
        frame::{
            block::{END, Shape},
            codebook::{CodeId, Codebook, Counts, Revision, Tally},
            ops::Op,
        },
        prefix::{PrefixCode, Word, best_lengths},
    },
    server::budget::Budget,
    wire::BitWriter,
};

const REVIEW_SECONDS: f32 = 0.25;
/// What was counted this long ago weighs half.
const HALF_LIFE_SECONDS: f32 = 30.0;
/// A code is looked at again once its symbols have grown by this share.
const GROWTH: u64 = 8;
/// No further revision joins a frame that has this many bits of them.
const MAX_NEWS_BITS: usize = 256;
/// A fresh frame repeats every revision, even on a slow link, so past this size no further code gets its first.
const MAX_REVISED_BITS: usize = 512 * 8;
/// A symbol that has never come is taken to be half as common as one that came once, in at most so many.
const MAX_TRUSTED_WRITINGS: u64 = 1024;

/// What is known of one code.
#[derive(Clone, Copy, Default)]
struct Record {
    /// How often it had been written when it was last looked at.
    reviewed: u64,
    /// The size of its last revision, or 0 if it has had none.
    bits: usize,
}

pub(super) struct Tuner {
    pub(super) book: Codebook,
    pub(super) tally: Tally,
    /// The ends of blocks that the tally has yet to get. They are counted for every scope of every frame.
    ends: [u32; CodeId::OF_BLOCKS],
    records: Vec<Record>,
    /// What all the revisions that hold take in a fresh frame.
    revised_bits: usize,
    /// What changes as this frame ends, and the operations that say so.
    revisions: Vec<Revision>,
    news: BitWriter,
    scratch: BitWriter,
    frames: u32,
    review_frames: u32,
    half_life_frames: u32,
}

impl Tuner {
    pub(super) fn new(book: Codebook, budget: Budget) -> Self {
        Self {
            tally: Tally::new(&book),
            ends: [0; CodeId::OF_BLOCKS],
            records: vec![Record::default(); book.codes().count()],
            revised_bits: 0,
            book,
            revisions: Vec::new(),
            news: BitWriter::new(),
            scratch: BitWriter::new(),
            frames: 0,
            review_frames: budget.frames_in(REVIEW_SECONDS),
            half_life_frames: budget.frames_in(HALF_LIFE_SECONDS),
        }
    }

    /// Gives the mark of an event that so many clients get, and counts it.
    #[inline]
    pub(super) fn mark_event(&mut self, shape: Shape, copies: u32) -> Word {
        let (symbol, mark) = self.book.event_mark(shape.opening());
        self.tally.count(shape.opening(), symbol, copies);
        mark
    }

    /// The length of the end of a block that has no changes of input.
    #[inline]
    pub(super) fn end_bits(&self, opening: CodeId) -> u8 {
        self.book.code(opening).word(END).len()
    }

    /// Counts copies of such an end.
    #[inline]
    pub(super) fn count_ends(&mut self, opening: CodeId, copies: u32) {
        self.ends[opening.index()] += copies;
    }

    /// Chooses the codes that change after this frame, which so many clients get.
    pub(super) fn review(&mut self, clients: usize) {
        self.frames = self.frames.wrapping_add(1);
        if self.frames.is_multiple_of(self.half_life_frames) {
            self.forget_half();
        }
        if !self.frames.is_multiple_of(self.review_frames) {
            return;
        }
        for ((id, _), ends) in self.book.codes().zip(&mut self.ends) {
            let (counts, ends) = (self.tally.of(id), u64::from(std::mem::take(ends)));
            counts.copies[END] += ends;
            counts.writings += ends;
        }
        for ((id, code), Record { reviewed, bits }) in self.book.codes().zip(&mut self.records) {
            let counts = self.tally.of(id);
            if counts.writings <= *reviewed + *reviewed / GROWTH || code.symbols() <= 2 {
                continue;
            }
            *reviewed = counts.writings;
            let revision = Revision { id, lengths: best_lengths(&weights(counts)) };
            self.scratch.clear();
            write(&self.book, &revision, &mut self.scratch);
            let cost = self.scratch.bit_len();
            if saving(counts, code, &revision.lengths) > (cost * clients) as i64
                && (*bits > 0 || self.revised_bits < MAX_REVISED_BITS)
            {
                self.revised_bits = self.revised_bits + cost - std::mem::replace(bits, cost);
                self.news.append(&self.scratch);
                self.revisions.push(revision);
            }
            if self.news.bit_len() >= MAX_NEWS_BITS {
                return;
            }
        }
    }

    /// Writes this frame's revisions, and in a fresh frame all the earlier ones.
    #[inline]
    pub(super) fn write_news(&self, is_fresh: bool, frame: &mut BitWriter) {
        if is_fresh {
            let codes = self.book.codes().zip(&self.records);
            for ((id, code), _) in codes.filter(|(_, record)| record.bits > 0) {
                write(&self.book, &Revision { id, lengths: code.lengths() }, frame);
            }
        }
        frame.append(&self.news);
    }

    /// Says whether any code has changed.
    pub(super) fn end_frame(&mut self) -> bool {
        let has_changed = !self.revisions.is_empty();
        for revision in self.revisions.drain(..) {
            self.book.revise(&revision);
        }
        self.news.clear();
        has_changed
    }

    fn forget_half(&mut self) {
        for ((id, _), Record { reviewed, .. }) in self.book.codes().zip(&mut self.records) {
            let Counts { copies, writings } = self.tally.of(id);
            for count in copies.iter_mut().chain([writings, reviewed]) {
                *count /= 2;
            }
        }
    }
}

fn write(book: &Codebook, revision: &Revision, writer: &mut BitWriter) {
    Op::Revise.write(writer);
    book.write_revision(revision, writer);
}

fn weights(counts: &Counts) -> SmallVec<[u64; 40]> {
    let total: u64 = counts.copies.iter().sum();
    let unseen = total / counts.writings.min(MAX_TRUSTED_WRITINGS) + 1;
    counts.copies.iter().map(|copies| 2 * copies + unseen).collect()
}

/// How many fewer bits all the clients would have got, had the code had these lengths.
fn saving(counts: &Counts, code: &PrefixCode, lengths: &[u8]) -> i64 {
    let each = counts.copies.iter().zip(lengths).enumerate().map(|(symbol, (&copies, &length))| {
        copies as i64 * (i64::from(code.word(symbol).len()) - i64::from(length))
    });
    each.sum()
}
