//! Holds the latest part of a replay as it is made, until the game takes it.

use std::{collections::VecDeque, fmt, mem};

use super::{
    bytes::{Plain, Writer},
    record::{REPLAY, Sort, append},
};

/// A seek plays at most this much.
pub(crate) const KEYFRAME_SECONDS: u64 = 10;
/// Beyond it the oldest go, however much was to be kept.
const MAX_HELD_BYTES: usize = 256 << 20;

/// A keyframe, and the ticks that follow it.
struct Stretch {
    tick: u64,
    bytes: Vec<u8>,
    /// How many of those the game has taken.
    taken: usize,
}

/// A [replay](crate::Replay) that is being made. See [`Server::record`](crate::Server::record).
pub struct Recording {
    head: Vec<u8>,
    is_head_taken: bool,
    stretches: VecDeque<Stretch>,
    tick_rate: u64,
    kept_ticks: u64,
    /// The ticks that have yet to make a record, how many they are, and the last of them.
    open: Writer,
    open_ticks: u8,
    tick: u64,
    /// Whether a record was too large, so that the ticks after it follow from nothing.
    is_broken: bool,
}

impl Recording {
    pub(crate) fn new(rules: &impl Plain, tick_rate: u32, kept_ticks: u64) -> Self {
        let mut head = REPLAY.preamble();
        append(&mut head, (Sort::Rules, 0, 1), &Writer::of(rules))
            .expect("a name and some hashes are small");
        Self {
            head,
            is_head_taken: false,
            stretches: VecDeque::new(),
            tick_rate: tick_rate.into(),
            kept_ticks,
            open: Writer::default(),
            open_ticks: 0,
            tick: 0,
            is_broken: true,
        }
    }

    /// All that it holds, as a whole replay, as for a kill cam or a report of a fault.
    pub fn to_bytes(&mut self) -> Vec<u8> {
        self.seal();
        let mut bytes = self.head.clone();
        self.stretches.iter().for_each(|stretch| bytes.extend(&stretch.bytes));
        bytes
    }

    /// What has been recorded since the last call. Append each to one file, which is then a replay at any moment.
    /// If the calls are further apart than the recording keeps, the replay skips what was dropped.
    pub fn take_new(&mut self) -> Vec<u8> {
        self.seal();
        let mut bytes = if mem::replace(&mut self.is_head_taken, true) {
            Vec::new()
        } else {
            self.head.clone()
        };
        for Stretch { bytes: all, taken, .. } in &mut self.stretches {
            bytes.extend(&all[mem::replace(taken, all.len())..]);
        }
        bytes
    }

    pub(crate) fn is_keyframe_due(&self, tick: u64) -> bool {
        self.stretches
            .back()
            .is_none_or(|last| tick >= last.tick + KEYFRAME_SECONDS * self.tick_rate)
    }

    pub(crate) fn add_keyframe(&mut self, tick: u64, world: &impl Plain) {
        self.seal();
        let mut bytes = Vec::new();
        self.is_broken = append(&mut bytes, (Sort::World, tick, 1), &Writer::of(world)).is_err();
        self.tick = tick;
        self.stretches.push_back(Stretch { tick, bytes, taken: 0 });
        let mut held: usize = self.stretches.iter().map(|stretch| stretch.bytes.len()).sum();
        while self
            .stretches
            .get(1)
            .is_some_and(|next| tick - next.tick >= self.kept_ticks || held > MAX_HELD_BYTES)
        {
            held -= self.stretches.pop_front().map_or(0, |oldest| oldest.bytes.len());
        }
    }

    /// It is the tick after the last.
    pub(crate) fn add_tick(&mut self, tick: &impl Plain) {
        tick.write(&mut self.open);
        self.tick += 1;
        self.open_ticks += 1;
        if u64::from(self.open_ticks) >= self.tick_rate {
            self.seal();
        }
    }

    fn seal(&mut self) {
        let (ticks, count) = (mem::take(&mut self.open), mem::take(&mut self.open_ticks));
        if let Some(last) = self.stretches.back_mut().filter(|_| count > 0 && !self.is_broken) {
            let first = self.tick + 1 - u64::from(count);
            self.is_broken = append(&mut last.bytes, (Sort::Ticks, first, count), &ticks).is_err();
        }
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("tick", &self.tick).finish_non_exhaustive()
    }
}
