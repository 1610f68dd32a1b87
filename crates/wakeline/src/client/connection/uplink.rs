//! Decides when a packet of inputs goes up and what it repeats, and sets the clock by the server's answers.

use std::{collections::VecDeque, time::Duration};

use super::{
    batching::Batching,
    clock::Clock,
    commands::{CommandQueue, Draft},
    gauge::{Answer, Gauge},
    inputs::{Inputs, Seen},
};
use crate::{
    client::notes::ClientNote,
    ids::{NetId, PlayerKey},
    input::{Input, LocalInputs},
    limits::push_bounded,
    probe::Probe,
    protocol::{
        MIN_DATAGRAM_BYTES,
        counter::Low,
        loss::{Loss, LossMeter},
        pacer::{OVERHEAD_BYTES, Pace, Pacer},
        packet::{
            Up,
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
    wire::{BitWriter, Wire},
};

/// The longest pause between packets: while nothing is held, on a good link, on a lossy one, and while something is missing.
const IDLE_HEARTBEAT: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_millis(150);
const LOSSY_HEARTBEAT: Duration = Duration::from_millis(80);
const REPEAT: Duration = Duration::from_millis(33);
/// The pause between the repeats of a change on a lossy link, before anything is heard of it.
const EAGER_PAUSE: Duration = Duration::from_millis(16);
/// A pause ends this much sooner, so that a frame which comes a hair early does not miss it.
const EARLY: Duration = Duration::from_millis(2);
/// The longest pause while the link is being measured.
const MEASURING_HEARTBEAT: Duration = Duration::from_millis(100);
/// On a slow link, packets leave this share to any messages that wait, and repeat the changes of only so many before them.
const MESSAGES_SHARE: f32 = 0.5;
const SLOW_REPEATS: usize = 2;
/// The clock runs ahead by the time that a slow link takes over a packet of about this size, which an input may wait.
const USUAL_PACKET_BYTES: usize = OVERHEAD_BYTES + 30;
/// A link is **jammed** while more than so many bytes have gone unanswered, for this much longer than a round trip. Until
/// it has been measured it then gets no messages, and packets only at the pause below.
const JAM_BYTES: u64 = 2000;
const JAM_LATENESS: Duration = Duration::from_millis(400);
const JAM_PAUSE: Duration = Duration::from_millis(100);
/// A server drops a client's datagrams past some rate, inputs and all, so no link gets more bytes a second than this.
const TOP_RATE: u32 = 144_000;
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
    /// How many bytes the client had sent with it, and its own datagram's.
    bytes: (u64, usize),
    /// The pace that the server has once it has this packet.
    pace: Pace,
}

pub(in crate::client) struct Uplink<I> {
    timing: Timing,
    inputs: Inputs<I>,
    commands: CommandQueue,
    clock: Clock,
    /// What the clock showed at the last update.
    present: Option<f64>,
    batching: Batching,
    /// Whether the changes that have yet to go would still be in time at the next update.
    can_changes_wait: bool,
    /// It counts the packets that the server has missed.
    meter: LossMeter,
    round_trip: Option<Duration>,
    unanswered: VecDeque<Sent>,
    last: Sent,
    /// How many packets have carried the newest change.
    sends_of_change: usize,
    pub(super) gauge: Gauge,
    pub(super) pacer: Pacer,
    sent_bytes: u64,
    /// The pace that the server is known to have, unless another may have reached it since.
    told_pace: Option<Pace>,
    /// When a slow link will have carried the packets so far.
    busy_until: Duration,
}

impl<I: Input> Uplink<I> {
    pub(super) fn new(timing: Timing, seats: usize) -> Self {
        Self {
            timing,
            inputs: Inputs::new(seats),
            commands: CommandQueue::default(),
            clock: Clock::new(timing.tick_rate()),
            present: None,
            batching: Batching::new(timing),
            can_changes_wait: false,
            meter: LossMeter::default(),
            round_trip: None,
            unanswered: VecDeque::new(),
            last: Sent {
                number: 0,
                at: Duration::ZERO,
                tick: 0,
                changes: 0,
                commands: 0,
                bytes: (0, 0),
                pace: Pace::FIRST,
            },
            sends_of_change: 0,
            gauge: Gauge::new(),
            pacer: Pacer::default(),
            sent_bytes: 0,
            told_pace: Some(Pace::FIRST),
            busy_until: Duration::ZERO,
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
        act: (LocalInputs<I>, Seen),
        down_loss: Loss,
        probe: &mut Probe<ClientNote>,
    ) {
        let (loss, rate) = (self.loss(now, down_loss), f64::from(self.timing.tick_rate()));
        let slow_ticks = self.time_for(USUAL_PACKET_BYTES).as_secs_f64() * rate;
        let (last_present, count) = (self.present, self.inputs.count());
        let batch_ticks = self.batching.lead_ticks(loss, self.clock.jitter_ticks());
        self.present = self.clock.read(now, loss, slow_ticks.max(batch_ticks));
        let (before, tick) = (self.inputs.tick(), self.present.map(|present| present as u64));
        self.inputs.sample(now, tick, act, probe);
        if let Some(tick) = tick.filter(|_| tick != before) {
            self.commands.stamp(tick);
        }
        let Some((present, last_present)) = self.present.zip(last_present) else { return };
        let step = (present - last_present).abs();
        self.batching.count(step / rate, self.inputs.count() - count);
        self.can_changes_wait = self.inputs.due(self.last.changes).is_some_and(|due| {
            self.batching.can_wait(loss, present + step - due as f64, self.clock.slack_ticks())
        });
    }

    /// A client sends too few packets to learn soon of a loss, so what the way down loses counts too.
    pub(super) fn loss(&self, now: Duration, down_loss: Loss) -> Loss {
        self.meter.loss(now).max(down_loss)
    }

    pub(super) fn resume(&self, key: Option<PlayerKey>, login: u64) -> Resume {
        let first_change = self.inputs.count() - self.inputs.unacknowledged(self.timing) as u64;
        Resume { key, login, last_packet: self.last.number, first_change }
    }

    pub(super) fn hear(&mut self, now: Duration, report: Report, down_loss: Loss) {
        let number = report.number.near(self.last.number);
        let Some(index) = self.unanswered.iter().position(|sent| sent.number == number) else {
            return;
        };
        let sent = self.unanswered[index];
        self.meter.count(now, (index + 1 - usize::from(report.lossy)) as u64, report.lossy.into());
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
        if sent.pace == self.last.pace && self.unanswered.iter().all(|it| it.pace == sent.pace) {
            self.told_pace = Some(sent.pace);
        }
        let arrived =
            (sent.tick as f64 - report.early_ticks as f64) / f64::from(self.timing.tick_rate());
        self.gauge.take(
            now,
            Answer {
                sent: sent.at,
                round_trip: measured,
                arrived,
                bytes: sent.bytes,
                is_overloaded: report.speed.is_some(),
            },
            self.loss(now, down_loss).is_any(),
        );
        let pace = self.gauge.up.pace();
        self.pacer.set_pace(Pace { rate: pace.rate.min(TOP_RATE), ..pace });
    }

    /// Counts a datagram of any sort, which `has_packet` if [`write_packet`](Self::write_packet) wrote a part of it.
    pub(super) fn count_sent(&mut self, bytes: usize, has_packet: bool) {
        self.pacer.spend(bytes);
        self.sent_bytes += (bytes + OVERHEAD_BYTES) as u64;
        if let Some(sent) = self.unanswered.back_mut().filter(|_| has_packet) {
            sent.bytes = (self.sent_bytes, bytes + OVERHEAD_BYTES);
        }
    }

    /// Writes a packet if one is due, and says whether it did.
    pub(super) fn write_packet(
        &mut self,
        now: Duration,
        ack: Ack,
        desyncs: u64,
        has_messages: bool,
        writer: &mut BitWriter,
    ) -> bool {
        let loss = self.loss(now, ack.loss);
        if !self.is_due(now, loss, ack.later.is_some()) {
            return false;
        }
        let (number, tick) = (self.last.number + 1, self.inputs.tick());
        let mut count = self.changes_to_send(now, loss);
        let (pace, is_measuring) = (self.gauge.down.pace(), self.gauge.is_measuring());
        self.told_pace.take_if(|told| *told != pace);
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
            if is_measuring || self.told_pace.is_none() {
                Up::Pace.write(writer);
                pace.encode(writer);
            }
            packet.write(changes.as_ref(), self.inputs.seats(), writer);
            if count <= 1 || writer.bit_len() <= MIN_DATAGRAM_BYTES * 8 {
                break;
            }
            count /= 2;
        }
        let time = self.time_for(OVERHEAD_BYTES + writer.bit_len().div_ceil(8));
        // A packet goes only as a frame is drawn, so the time that it has waited for that is not lost.
        self.busy_until = self.busy_until.max(now.saturating_sub(time))
            + if has_messages { time.div_f32(1.0 - MESSAGES_SHARE) } else { time };
        let (changes, commands) = (self.inputs.count(), self.commands.reach());
        self.sends_of_change = if (changes, commands) == (self.last.changes, self.last.commands) {
            self.sends_of_change.saturating_add(1)
        } else {
            1
        };
        self.last = Sent {
            number,
            at: now,
            tick: tick.unwrap_or(0),
            changes,
            commands,
            bytes: (self.sent_bytes, 0),
            pace,
        };
        push_bounded(&mut self.unanswered, MAX_UNANSWERED, self.last);
        true
    }

    fn is_due(&self, now: Duration, loss: Loss, has_gap: bool) -> bool {
        let has_change = self.inputs.count() != self.last.changes;
        let is_unacknowledged =
            self.inputs.unacknowledged(self.timing) > 0 || self.commands.has_unacknowledged();
        // A change that waits brings the repeat with it.
        let is_eager = is_unacknowledged && !has_change && self.sends_of_change <= loss.repeats();
        let pause = if is_eager {
            EAGER_PAUSE
        } else if has_gap || self.present.is_none() {
            REPEAT
        } else if loss.is_any() {
            LOSSY_HEARTBEAT
        } else if is_unacknowledged || self.inputs.holds_anything() {
            HEARTBEAT
        } else {
            IDLE_HEARTBEAT
        };
        let is_measuring =
            self.gauge.is_measuring() || self.told_pace != Some(self.gauge.down.pace());
        let pause = if is_measuring { pause.min(MEASURING_HEARTBEAT) } else { pause };
        // On a slow link only a press or a command goes at once.
        let has_waited = |pause| now.saturating_sub(self.last.at) + EARLY >= pause;
        self.last.number == 0
            || self.commands.reach() > self.last.commands
            || has_change
                && self.inputs.has_press_from(self.last.changes)
                && self.pacer.credit() > 0
            || now >= self.busy_until
                && (has_waited(JAM_PAUSE) || !self.is_jammed(now))
                && (has_change && !self.can_changes_wait || has_waited(pause))
    }

    pub(super) fn is_jammed(&self, now: Duration) -> bool {
        self.unanswered.front().is_some_and(|oldest| {
            self.sent_bytes - oldest.bytes.0 > JAM_BYTES
                && now > oldest.at + self.gauge.best_round_trip() + JAM_LATENESS
        })
    }

    /// How long a slow link takes over so many bytes. Any other takes no time.
    fn time_for(&self, bytes: usize) -> Duration {
        self.pacer
            .pace()
            .limit()
            .map_or(Duration::ZERO, |rate| Duration::from_secs(bytes as u64) / rate)
    }

    /// A packet repeats the changes of as many before it as the link's loss calls for. Older ones would come too late
    /// for their ticks, so only presses go on being repeated.
    fn changes_to_send(&self, now: Duration, loss: Loss) -> usize {
        let (count, unacknowledged) =
            (self.inputs.count(), self.inputs.unacknowledged(self.timing));
        let is_slow = self.pacer.pace().is_slow || self.is_jammed(now);
        // Were the last packet lost, this one could undo a short tap of a held field before any tick had seen it.
        let before_last = self
            .unanswered
            .iter()
            .rev()
            .nth(1)
            .map_or(count - unacknowledged as u64, |it| it.changes);
        let may_undo = self.inputs.has_discrete(before_last..self.last.changes)
            && self.inputs.has_discrete(self.last.changes..count);
        let repeats = if is_slow { SLOW_REPEATS } else { loss.repeats().max(may_undo.into()) };
        let earlier = self.unanswered.iter().rev().nth(repeats);
        let Some(earlier) = earlier else { return unacknowledged };
        let first = earlier.changes.min(self.inputs.first_unacknowledged_press().unwrap_or(count));
        ((count - first) as usize).max(1).min(unacknowledged)
    }
}
