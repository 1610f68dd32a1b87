//! Turns one client's packets, which may be lost, repeated or late, into exactly one input for every tick.

use std::{mem, num::NonZeroU8, ops::Range, time::Duration};

use crate::{
    ids::PlayerId,
    input::{Input, InputQueue},
    protocol::{
        counter::Low,
        packet::{
            handshake::Resume,
            play::{Ack, Changes, Commands, MAX_COMMANDS, PacketNumber, Play, Report},
        },
    },
    replication::message::Command,
};

/// Nothing but frames goes to a client that has been silent for longer, and they soon stop.
const SILENCE_LIMIT: Duration = Duration::from_secs(1);
/// Held fields last this long in silence.
const HOLD: Duration = Duration::from_millis(500);
/// An input for further ahead than this takes effect then.
const MAX_LEAD_TICKS: u64 = 120;

/// A packet that brings nothing new, and comes within this many ticks of when it should, gets a report only so often.
const TIMELY_TICKS: Range<i64> = 0..9;
const REPORT_INTERVAL: Duration = Duration::from_millis(200);

/// What a packet tells beside inputs.
pub(in crate::server) struct News {
    pub(in crate::server) has_desynced: bool,
    pub(in crate::server) lag: Option<u32>,
    /// Each command with its tick. The ticks never fall.
    pub(in crate::server) commands: Vec<(u64, Command)>,
}

pub(in crate::server) struct Uplink<I> {
    player: PlayerId,
    queue: InputQueue<I>,
    /// Whether the last input that was taken had been let go of, because of silence.
    is_released: bool,
    /// Whether it is in the list of busy uplinks. It is here because every packet looks at it.
    pub(super) is_listed: bool,
    newest_packet: u64,
    next_change: u64,
    next_command: u64,
    /// A client that waits for acknowledgements, as it must, sends no command from this one on.
    command_limit: u64,
    last_command_tick: u64,
    is_away: bool,
    lag: Option<u32>,
    desyncs: Low<2>,
    last_heard: Duration,
    /// By how many ticks the newest packet was early, until that has been reported.
    unreported: Option<i64>,
    last_reported: Duration,
    has_missed_a_packet: bool,
    /// The newest ack, which waits until there is something to send.
    ack: Option<Ack>,
}

impl<I: Input> Uplink<I> {
    pub(super) fn new(player: PlayerId, now: Duration) -> Self {
        Self {
            player,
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

            ack: None,
        }
    }

    pub(in crate::server) fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.last_heard)
    }

    pub(super) fn player(&self) -> PlayerId {
        self.player
    }

    /// Whether it has been silent for so long that sending it more is a waste.
    #[inline]
    pub(super) fn is_silent(&self, now: Duration) -> bool {
        self.silence(now) > SILENCE_LIMIT
    }

    pub(super) fn is_away(&self) -> bool {
        self.is_away
    }

    /// Says whether that was a change.
    pub(in crate::server) fn set_away(&mut self, is_away: bool) -> bool {
        mem::replace(&mut self.is_away, is_away) != is_away
    }

    /// Whether the client has answered its welcome. Until then it gets nothing else.
    pub(in crate::server) fn has_played(&self) -> bool {
        self.newest_packet > 0
    }

    pub(in crate::server) fn resume(&mut self, now: Duration, resume: &Resume) {
        self.newest_packet = self.newest_packet.max(resume.last_packet);
        self.next_change = self.next_change.max(resume.first_change);
        self.last_heard = now;
        self.unreported = None;
        self.ack = None;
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
        let number = packet.number.near(self.newest_packet);
        if number <= self.newest_packet {
            return None;
        }
        self.ack = Some(packet.ack);
        let tick = packet.tick.map_or(0, |tick| tick.near(next_tick));
        let early_ticks = tick as i64 - next_tick as i64;
        self.has_missed_a_packet |= number > self.newest_packet + 1;
        let needs_report = self.unreported.is_some()
            || changes.is_some()
            || packet.commands.is_some()
            || !TIMELY_TICKS.contains(&early_ticks)
            || now >= self.last_reported + REPORT_INTERVAL;
        self.newest_packet = number;
        self.last_heard = now;
        self.unreported = needs_report.then_some(early_ticks);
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
        let new_lag = packet.lag.filter(|_| packet.lag != self.lag);
        self.lag = new_lag.or(self.lag);
        let news = News {
            has_desynced: mem::replace(&mut self.desyncs, packet.desyncs) != packet.desyncs,
            lag: new_lag,
            commands: match packet.commands {
                Some(commands) => self.unread(commands, due),
                None => Vec::new(),
            },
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
        let ack_delay = (self.silence(now).as_millis() as u32).min(60_000) / Report::DELAY_UNIT_MS;
        Some(Report {
            number: PacketNumber::of(self.newest_packet),
            early_ticks,
            ack_delay,
            lossy: self.has_missed_a_packet,
            speed,
        })
    }

    pub(super) fn mark_reported(&mut self) {
        if self.unreported.take().is_some() {
            self.last_reported = self.last_heard;
            self.has_missed_a_packet = false;
            self.command_limit = self.next_command + MAX_COMMANDS as u64;
        }
    }
}
