//! Turns one client's packets into an input for every tick.

use std::{mem, time::Duration};

use crate::{
    ActorId, Input,
    input::InputQueue,
    protocol::{
        Low,
        packet::{Ack, Letter, Letters, MAX_LETTERS, PacketNumber, Play, Report},
    },
};

/// Held fields last this long in silence.
const HOLD: Duration = Duration::from_millis(500);
/// An input for further ahead than this takes effect then.
const MAX_LEAD_TICKS: u64 = 120;

/// What a packet tells beside inputs.
pub(super) struct News {
    pub(super) has_desynced: bool,
    pub(super) lag: Option<u32>,
    pub(super) letters: Vec<Letter>,
}

pub(super) struct Uplink<I> {
    /// Whom the inputs steer.
    pub(super) actor: Option<ActorId>,
    queue: InputQueue<I>,
    newest_packet: u64,
    next_change: u64,
    next_letter: u64,
    /// A client that waits for acknowledgements, as it must, sends no message from this one on.
    letter_limit: u64,
    lag: Option<u32>,
    desyncs: Low<2>,
    last_heard: Duration,
    /// By how many ticks the newest packet was early, until that has been reported.
    unreported: Option<i64>,
    /// The newest, which waits until there is something to send.
    ack: Option<Ack>,
}

impl<I: Input> Uplink<I> {
    pub(super) fn new(now: Duration) -> Self {
        Self {
            queue: InputQueue::default(),
            newest_packet: 0,
            next_change: 0,
            next_letter: 0,
            letter_limit: MAX_LETTERS as u64,
            lag: None,
            desyncs: Low::of(0),
            last_heard: now,
            unreported: None,
            actor: None,
            ack: None,
        }
    }

    pub(super) fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.last_heard)
    }

    pub(super) fn take_ack(&mut self) -> Option<(Duration, Ack)> {
        Some((self.last_heard, self.ack.take()?))
    }

    /// Takes a packet unless a later one overtook it, and gives its news if it has any.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        next_tick: u64,
        packet: Play<I>,
    ) -> Option<News> {
        if packet.number.near(self.newest_packet) <= self.newest_packet {
            return None;
        }
        self.ack = Some(packet.ack);
        let tick = packet.tick.map_or(0, |tick| tick.near(next_tick));
        self.newest_packet = packet.number.near(self.newest_packet);
        (self.last_heard, self.unreported) = (now, Some(tick as i64 - next_tick as i64));
        if let Some(changes) = packet.changes {
            for (number, (age, input)) in (changes.first.near(self.next_change)..).zip(changes.list)
            {
                if number >= self.next_change {
                    self.next_change = number + 1;
                    self.queue.push(
                        tick.saturating_sub(age.into()).min(next_tick + MAX_LEAD_TICKS),
                        input,
                    );
                }
            }
        }
        let news = News {
            has_desynced: mem::replace(&mut self.desyncs, packet.desyncs) != packet.desyncs,
            lag: packet.lag.filter(|&lag| self.lag.replace(lag) != Some(lag)),
            letters: packet.letters.map(|letters| self.unread(letters)).unwrap_or_default(),
        };
        (news.has_desynced || news.lag.is_some() || !news.letters.is_empty()).then_some(news)
    }

    fn unread(&mut self, Letters { first, list }: Letters) -> Vec<Letter> {
        let numbered = (first.near(self.next_letter)..self.letter_limit).zip(list);
        let is_next = |(number, _): &(u64, Letter)| {
            let is_next = *number == self.next_letter;
            self.next_letter += u64::from(is_next);
            is_next
        };
        numbered.filter(is_next).map(|(_, letter)| letter).collect()
    }

    /// However many packets came, a tick gets one input.
    pub(super) fn take(&mut self, now: Duration, tick: u64) -> I {
        let mut input = self.queue.take(tick).clone();
        if self.silence(now) > HOLD {
            input.release();
        }
        input
    }

    pub(super) fn report(&self, now: Duration) -> Option<Report> {
        let held = (self.silence(now).as_millis() as u32).min(60_000) / Report::HOLD_UNIT_MS;
        Some(Report {
            number: PacketNumber::of(self.newest_packet),
            early_ticks: self.unreported?,
            held,
        })
    }

    pub(super) fn mark_reported(&mut self) {
        (self.unreported, self.letter_limit) = (None, self.next_letter + MAX_LETTERS as u64);
    }
}
