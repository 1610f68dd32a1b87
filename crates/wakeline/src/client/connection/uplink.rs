//! Decides when a packet of inputs goes up and what it repeats, and sets the clock by the server's answers.

use std::{collections::VecDeque, time::Duration};

use super::{
    clock::Clock,
    commands::{CommandQueue, Draft},
    inputs::{Inputs, Seen},
};
use crate::{
    client::notes::ClientNote,
    ids::{NetId, PlayerKey},
    input::Input,
    limits::push_bounded,
    probe::Probe,
    protocol::{
        MIN_DATAGRAM_BYTES,
        counter::Low,
        packet::{
            handshake::Resume,
            play::{Ack, CoarseLag, Play, Report},
        },
    },
    replication::{
        cause::Press,
        message::{Act, Command, Given},
    },
    rules::timing::Timing,
    simulation::outbox::SendError,
    wire::BitWriter,
};

/// The longest pause between packets: while nothing is held, on a good link, on a lossy one, and while something is missing.
const IDLE_HEARTBEAT: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_millis(150);
const LOSSY_HEARTBEAT: Duration = Duration::from_millis(80);
const REPEAT: Duration = Duration::from_millis(33);
/// How often a change is sent on a lossy link before anything is heard of it, and the pause between those.
const EAGER_SENDS: u32 = 3;
const EAGER_PAUSE: Duration = Duration::from_millis(16);
/// How long a command waits for an actor that it names, once all that came before it is confirmed.
const LONGEST_WAIT_FOR_ACTOR: Duration = Duration::from_secs(1);
/// How many unanswered packets are remembered: four seconds' at the highest tick rate.
const MAX_UNANSWERED: usize = 1024;

#[derive(Clone, Copy)]
struct Sent {
    number: u64,
    at: Duration,
    tick: u64,
    changes: u64,
    commands: u64,
}

pub(in crate::client) struct Uplink<I> {
    timing: Timing,
    inputs: Inputs<I>,
    commands: CommandQueue,
    clock: Clock,
    /// What the clock showed at the last update.
    present: Option<f64>,
    round_trip: Option<Duration>,
    unanswered: VecDeque<Sent>,
    last: Sent,
    /// How many packets have carried the newest change.
    sends_of_change: u32,
}

impl<I: Input> Uplink<I> {
    pub(super) fn new(timing: Timing) -> Self {
        Self {
            timing,
            inputs: Inputs::default(),
            commands: CommandQueue::default(),
            clock: Clock::new(timing.tick_rate()),
            present: None,
            round_trip: None,
            unanswered: VecDeque::new(),
            last: Sent { number: 0, at: Duration::ZERO, tick: 0, changes: 0, commands: 0 },
            sends_of_change: 0,
        }
    }

    /// The tick that the clock showed at the last update, with its fraction, once the server has been heard.
    pub(in crate::client) fn present(&self) -> Option<f64> {
        self.present
    }

    pub(in crate::client) fn round_trip(&self) -> Option<Duration> {
        self.round_trip
    }

    pub(in crate::client) fn act_at(&self, tick: u64, confirmed_tick: u64) -> Act<I> {
        self.inputs.at(tick, confirmed_tick)
    }

    pub(in crate::client) fn settle_press(&mut self, number: Low<12>, tick: u64) {
        self.inputs.settle(number, tick);
    }

    pub(in crate::client) fn press_applied_by(&self, tick: u64) -> Option<Press> {
        self.inputs.applied_by(tick)
    }

    pub(in crate::client) fn first_unsettled_press(&self) -> Option<u64> {
        self.inputs.first_unsettled()
    }

    pub(in crate::client) fn commands_at(
        &self,
        tick: u64,
        confirmed_tick: u64,
    ) -> impl Iterator<Item = Given<&Command>> {
        self.commands.due(tick, confirmed_tick)
    }

    /// `is_pending` says whether the server may yet spawn a provisional actor, here and below.
    pub(in crate::client) fn command(
        &mut self,
        draft: Draft,
        is_pending: impl Fn(NetId) -> bool,
    ) -> Result<(), SendError> {
        self.commands.push(draft, is_pending)
    }

    pub(in crate::client) fn rename(&mut self, provisional: NetId, real: NetId) {
        self.commands.rename(provisional, real);
    }

    /// Forgets the first `count` commands, which the world includes that is confirmed up to `tick`.
    pub(in crate::client) fn confirm_commands(
        &mut self,
        count: u64,
        tick: u64,
        is_pending: impl Fn(NetId) -> bool,
    ) {
        self.commands.confirm(count);
        let overdue = tick.saturating_sub(self.timing.ticks_in(LONGEST_WAIT_FOR_ACTOR));
        self.commands.stop_waiting(
            is_pending,
            if self.inputs.first_unsettled().is_some() { 0 } else { overdue },
        );
    }

    /// Forgets all the commands that the server has, for a client that confirms no world.
    pub(in crate::client) fn forget_commands(&mut self) {
        self.commands.confirm(self.commands.acknowledged());
    }

    pub(super) fn update(
        &mut self,
        now: Duration,
        act: (I, Seen),
        is_lossy: bool,
        probe: &mut Probe<ClientNote>,
    ) {
        self.present = self.clock.read(now, is_lossy);
        let (before, tick) = (self.inputs.tick(), self.present.map(|present| present as u64));
        self.inputs.sample(now, tick, act, probe);
        if let Some(tick) = tick.filter(|_| tick != before) {
            self.commands.stamp(tick);
        }
    }

    pub(super) fn resume(&self, key: Option<PlayerKey>, login: u64) -> Resume {
        let first_change = self.inputs.count() - self.inputs.unacknowledged(self.timing) as u64;
        Resume { key, login, last_packet: self.last.number, first_change }
    }

    /// Says whether the report was news.
    pub(super) fn hear(&mut self, now: Duration, report: Report) -> bool {
        let number = report.number.near(self.last.number);
        let Some(index) = self.unanswered.iter().position(|sent| sent.number == number) else {
            return false;
        };
        let sent = self.unanswered[index];
        self.unanswered.drain(..=index);
        self.inputs.acknowledge(sent.changes);
        self.commands.acknowledge(sent.commands);
        self.clock
            .set_speed(report.speed.map_or(1.0, |it| f64::from(it.get()) / Report::FULL_SPEED));
        self.clock.sample(sent.at, sent.tick as f64 - report.early_ticks as f64);
        let ack_delay =
            Duration::from_millis(u64::from(report.ack_delay) * u64::from(Report::DELAY_UNIT_MS));
        let measured = now.saturating_sub(sent.at + ack_delay);
        self.round_trip =
            Some(self.round_trip.map_or(measured, |smoothed| (smoothed * 7 + measured) / 8));
        true
    }

    /// Writes a packet if one is due, and says whether it did.
    pub(super) fn write_packet(
        &mut self,
        now: Duration,
        ack: Ack,
        desyncs: u64,
        writer: &mut BitWriter,
    ) -> bool {
        if !self.is_due(now, ack) {
            return false;
        }
        let (number, tick) = (self.last.number + 1, self.inputs.tick());
        let mut count = self.inputs.unacknowledged(self.timing);
        loop {
            let changes = self.inputs.changes(count);
            let packet = Play {
                number: Low::of(number),
                ack,
                desyncs: Low::of(desyncs),
                tick: tick.map(Low::of),
                lag: self.inputs.lag().map(|lag| CoarseLag::new(lag, self.timing.rewind_parts())),
                commands: tick.and_then(|tick| self.commands.for_packet(tick)),
            };
            writer.clear();
            packet.write(changes.as_ref(), writer);
            if count <= 1 || writer.bit_len() <= MIN_DATAGRAM_BYTES * 8 {
                break;
            }
            count /= 2;
        }
        let (changes, commands) = (self.inputs.count(), self.commands.reach());
        self.sends_of_change = if (changes, commands) == (self.last.changes, self.last.commands) {
            self.sends_of_change.saturating_add(1)
        } else {
            1
        };
        self.last = Sent { number, at: now, tick: tick.unwrap_or(0), changes, commands };
        push_bounded(&mut self.unanswered, MAX_UNANSWERED, self.last);
        true
    }

    fn is_due(&self, now: Duration, ack: Ack) -> bool {
        let (is_lossy, has_gap) = (ack.lossy, ack.later.is_some());
        let is_unacknowledged =
            self.inputs.unacknowledged(self.timing) > 0 || self.commands.has_unacknowledged();

        let is_eager = is_lossy && is_unacknowledged && self.sends_of_change < EAGER_SENDS;
        let pause = if is_eager {
            EAGER_PAUSE
        } else if has_gap || self.present.is_none() {
            REPEAT
        } else if is_lossy {
            LOSSY_HEARTBEAT
        } else if is_unacknowledged || self.inputs.holds_anything() {
            HEARTBEAT
        } else {
            IDLE_HEARTBEAT
        };
        // A little under, so that a frame which comes a hair early does not miss it.
        let interval = pause - Duration::from_millis(2);
        self.last.number == 0
            || self.inputs.count() != self.last.changes
            || self.commands.reach() > self.last.commands
            || now.saturating_sub(self.last.at) >= interval
    }
}
