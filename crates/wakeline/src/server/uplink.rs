//! Turns one client's packets into an input for every tick.

use std::{mem, num::NonZeroU8, ops::Range, time::Duration};

use crate::{
    ActorId, Id, Input,
    input::InputQueue,
    protocol::{
        Low,
        packet::{
            Ack, Changes, Command, Commands, MAX_COMMANDS, PacketNumber, Play, Report, Resume,
        },
    },
};

/// Held fields last this long in silence.
const HOLD: Duration = Duration::from_millis(500);
/// An input for further ahead than this takes effect then.
const MAX_LEAD_TICKS: u64 = 120;

/// A packet that brings nothing new, and comes within this many ticks of when it should, gets a report only so often.
const TIMELY_TICKS: Range<i64> = 0..9;
const REPORT_INTERVAL: Duration = Duration::from_millis(200);

/// What a packet tells beside inputs.
pub(super) struct News {
    pub(super) has_desynced: bool,
    pub(super) lag: Option<u32>,
    /// Each with its tick. Those never fall.
    pub(super) commands: Vec<(u64, Command)>,
}

pub(super) struct Uplink<I> {
    /// Whom the inputs steer.
    pub(super) actor: Option<ActorId>,
    queue: InputQueue<I>,
    /// Whether the last input that was taken had been let go of, because of silence.
    is_released: bool,
    /// Whether the next tick looks at it.
    pub(super) is_listed: bool,
    newest_packet: u64,
    next_change: u64,
    next_command: u64,
    /// A client that waits for acknowledgements, as it must, sends no command from this one on.
    command_limit: u64,
    last_command_tick: u64,
    pub(super) is_away: bool,
    lag: Option<u32>,
    desyncs: Low<2>,
    last_heard: Duration,
    /// By how many ticks the newest packet was early, until that has been reported.
    unreported: Option<i64>,
    last_reported: Duration,
    has_missed_a_packet: bool,
    /// The newest, which waits until there is something to send.
    ack: Option<Ack>,
}

impl<I: Input> Uplink<I> {
    pub(super) fn new(now: Duration) -> Self {
        Self {
            queue: InputQueue::default(),
            is_released: false,
            is_listed: false,
            newest_packet: 0,
            next_change: 0,
            next_command: 0,
            command_limit: MAX_COMMANDS as u64,
            last_command_tick: 0,
            is_away: false,
            lag: None,
            desyncs: Low::of(0),
            last_heard: now,
            unreported: None,
            last_reported: now,
            has_missed_a_packet: false,
            actor: None,
            ack: None,
        }
    }

    pub(super) fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.last_heard)
    }

    /// Whether the client has answered its welcome. Until then it gets nothing else.
    pub(super) fn has_played(&self) -> bool {
        self.newest_packet > 0
    }

    pub(super) fn resume(&mut self, now: Duration, resume: &Resume) {
        self.newest_packet = self.newest_packet.max(resume.last_packet);
        self.next_change = self.next_change.max(resume.first_change);
        (self.last_heard, self.unreported, self.ack) = (now, None, None);
    }

    pub(super) fn take_ack(&mut self) -> Option<(Duration, Ack)> {
        Some((self.last_heard, self.ack.take()?))
    }

    /// Takes a packet unless a later one overtook it, and gives its news if it has any.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        next_tick: u64,
        (packet, changes): (Play, Option<Changes<I>>),
    ) -> Option<News> {
        if packet.number.near(self.newest_packet) <= self.newest_packet {
            return None;
        }
        self.ack = Some(packet.ack);
        let tick = packet.tick.map_or(0, |tick| tick.near(next_tick));
        let (number, early_ticks) =
            (packet.number.near(self.newest_packet), tick as i64 - next_tick as i64);
        self.has_missed_a_packet |= number > self.newest_packet + 1;
        let needs_report = self.unreported.is_some()
            || changes.is_some()
            || packet.commands.is_some()
            || !TIMELY_TICKS.contains(&early_ticks)
            || now >= self.last_reported + REPORT_INTERVAL;
        (self.newest_packet, self.last_heard, self.unreported) =
            (number, now, needs_report.then_some(early_ticks));
        let due = |age: u32| tick.saturating_sub(age.into()).min(next_tick + MAX_LEAD_TICKS);
        if let Some(changes) = changes {
            for (number, (age, input)) in (changes.first.near(self.next_change)..).zip(changes.list)
            {
                if number >= self.next_change {
                    self.next_change = number + 1;
                    self.queue.push(due(age), input);
                }
            }
        }
        let news = News {
            has_desynced: mem::replace(&mut self.desyncs, packet.desyncs) != packet.desyncs,
            lag: packet.lag.filter(|&lag| self.lag.replace(lag) != Some(lag)),
            commands: packet
                .commands
                .map(|commands| self.unread(commands, due))
                .unwrap_or_default(),
        };
        (news.has_desynced || news.lag.is_some() || !news.commands.is_empty()).then_some(news)
    }

    fn unread(
        &mut self,
        Commands { first, list }: Commands,
        due: impl Fn(u32) -> u64,
    ) -> Vec<(u64, Command)> {
        let mut unread = Vec::new();
        for (number, (age, command)) in
            (first.near(self.next_command)..self.command_limit).zip(list)
        {
            if number == self.next_command {
                self.next_command += 1;
                self.last_command_tick = self.last_command_tick.max(due(age));
                unread.push((self.last_command_tick, command));
            }
        }
        unread
    }

    /// Has the next tick take its input.
    #[inline]
    pub(super) fn list(&mut self, id: Id, busy: &mut Vec<Id>) {
        if !mem::replace(&mut self.is_listed, true) {
            busy.push(id);
        }
    }

    /// Whether some tick to come gets another input than the last did.
    #[inline]
    pub(super) fn has_change(&self, now: Duration) -> bool {
        !self.queue.is_empty() || self.is_released != (self.silence(now) > HOLD)
    }

    /// However many packets came, a tick gets one input.
    pub(super) fn take(&mut self, now: Duration, tick: u64) -> I {
        let mut input = self.queue.take(tick).clone();
        self.is_released = self.silence(now) > HOLD;
        if self.is_released {
            input.release();
        }
        input
    }

    pub(super) fn report(&self, now: Duration, speed: Option<NonZeroU8>) -> Option<Report> {
        let early_ticks = self.unreported?;
        let held = (self.silence(now).as_millis() as u32).min(60_000) / Report::HOLD_UNIT_MS;
        Some(Report {
            number: PacketNumber::of(self.newest_packet),
            early_ticks,
            held,
            lossy: self.has_missed_a_packet,
            speed,
        })
    }

    pub(super) fn mark_reported(&mut self) {
        if self.unreported.take().is_some() {
            (self.last_reported, self.has_missed_a_packet) = (self.last_heard, false);
            self.command_limit = self.next_command + MAX_COMMANDS as u64;
        }
    }
}
