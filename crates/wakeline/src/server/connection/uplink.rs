//! Turns one client's packets, which may be lost, repeated or late, into exactly one input for every tick.

use std::{mem, num::NonZeroU8, time::Duration};

use super::lag_limit::LagLimit;
use crate::{
    ids::PlayerId,
    input::{Input, LocalInputs, TickQueue},
    protocol::{
        counter::Low,
        packet::{
            handshake::Resume,
            play::{
                Ack, Aged, Changes, Commands, MAX_COMMANDS, MAX_LATE_PRESSES, PacketNumber, Play,
                Report,
            },
        },
        stream::sender::FrameSender,
    },
    replication::{
        message::Command,
        moment::{Lag, Moment},
    },
    rules::timing::Timing,
};

/// Nothing but frames goes to a client that has been silent for longer, and they soon stop.
const SILENCE_LIMIT: Duration = Duration::from_secs(1);
/// Held fields last this long in silence.
pub(super) const HOLD: Duration = Duration::from_millis(500);
/// An input for further ahead than this takes effect then.
const MAX_LEAD: Duration = Duration::from_secs(2);

/// A packet that comes no more than this early gets a report only so often: if it brings nothing new, and if it brings
/// only changes to what is held.
const TIMELY: Duration = Duration::from_millis(150);
const REPORT_INTERVAL: Duration = Duration::from_millis(200);
const CHANGE_REPORT_INTERVAL: Duration = Duration::from_millis(125);

pub(in crate::server) struct Packet<I> {
    pub(in crate::server) play: Play,
    pub(in crate::server) changes: Option<Changes<I>>,
    /// Whether the client is measuring its link.
    pub(in crate::server) wants_report: bool,
}

/// What a packet tells beside inputs.
pub(in crate::server) struct News {
    pub(in crate::server) has_desynced: bool,
    pub(in crate::server) lag: Option<Lag>,
    /// Their ticks never fall.
    pub(super) commands: Vec<DueCommand>,
}

pub(super) struct DueCommand {
    pub(super) tick: u64,
    pub(super) number: u64,
    /// What its player saw of the actors that are shown late.
    pub(super) seen: Moment,
    pub(super) command: Command,
}

/// A press that takes effect, or the first change after some that were lost and may have had one.
pub(in crate::server) struct Pressed {
    pub(in crate::server) number: Low<12>,
    pub(in crate::server) lag: Lag,
}

/// What waits with a press. It is small, because every change that waits has room for one.
struct Note {
    number: u16,
    /// The low bits of the moment that its player saw. The press may yet be moved to another tick, but that does not change.
    seen: u16,
}

pub(in crate::server) struct Uplink<I> {
    player: PlayerId,
    queue: TickQueue<I, Note>,
    /// Whether the last input that was taken had been let go of, because of silence.
    is_released: bool,
    /// Whether it is in the list of busy uplinks. It is here because every packet looks at it.
    pub(super) is_listed: bool,
    newest_packet: u64,
    next_change: u64,
    /// Whether changes before that one were lost for good.
    has_lost_changes: bool,
    next_command: u64,
    /// A client that waits for acknowledgements, as it must, sends no command from this one on.
    command_limit: u64,
    last_command_tick: u64,
    is_away: bool,
    lag: Lag,
    /// Only a game that shows actors late has one.
    lag_limit: Option<Box<LagLimit>>,
    desyncs: Low<2>,
    last_heard: Duration,
    /// By how many ticks the newest packet was early, until that has been reported.
    unreported: Option<i64>,
    /// Whether the client is waiting for that report, to set its clock or to measure its link.
    needs_prompt_report: bool,
    reports_every_change: bool,
    last_reported: Duration,
    has_missed_a_packet: bool,
    /// The newest ack, which waits until there is something to send.
    ack: Option<Ack>,
}

impl<I: Input> Uplink<I> {
    pub(super) fn new(player: PlayerId, now: Duration) -> Self {
        Self {
            player,
            queue: TickQueue::default(),
            is_released: false,
            is_listed: false,
            newest_packet: 0,
            next_change: 0,
            next_command: 0,
            command_limit: MAX_COMMANDS as u64,
            last_command_tick: 0,
            is_away: false,
            lag: Lag::default(),
            lag_limit: None,
            has_lost_changes: false,
            desyncs: Low::of(0),
            last_heard: now,
            unreported: None,
            needs_prompt_report: false,
            reports_every_change: false,
            last_reported: now,
            has_missed_a_packet: false,
            ack: None,
        }
    }

    pub(in crate::server) fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.last_heard)
    }

    #[inline]
    pub(super) fn last_heard(&self) -> Duration {
        self.last_heard
    }

    /// Whether a packet has not been overtaken.
    pub(in crate::server) fn is_newest(&self, number: PacketNumber) -> bool {
        number.near(self.newest_packet) > self.newest_packet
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
        self.has_lost_changes |= resume.first_change > self.next_change;
        self.next_change = self.next_change.max(resume.first_change);
        self.last_heard = now;
        self.unreported = None;
        self.ack = None;
    }

    pub(super) fn take_ack(&mut self) -> Option<(Duration, Ack)> {
        Some((self.last_heard, self.ack.take()?))
    }

    /// Lets the acknowledgement that is waiting bound the client's lag, if it claims one.
    #[inline]
    pub(super) fn measure_trip(&mut self, stream: &mut FrameSender, frame_seconds: f32) {
        if let (Some(limit), Some(ack)) = (&mut self.lag_limit, self.ack)
            && let Some(trip) = stream.staleness(self.last_heard, ack)
        {
            // A frame may have waited to share a datagram, or for a slow link.
            let wait = Duration::from_secs_f32(stream.take_longest_wait() as f32 * frame_seconds);
            limit.measure(self.last_heard, trip + wait, ack.loss.is_any());
        }
    }

    /// Takes a packet unless a later one overtook it, and gives its news if it has any.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        next_tick: u64,
        timing: Timing,
        Packet { play: packet, changes, wants_report }: Packet<I>,
    ) -> Option<News> {
        let number = packet.number.near(self.newest_packet);
        if number <= self.newest_packet {
            return None;
        }
        self.ack = Some(packet.ack);
        let tick = packet.tick.map_or(0, |tick| tick.near(next_tick));
        let early_ticks = tick as i64 - next_tick as i64;
        self.has_missed_a_packet |= number > self.newest_packet + 1;
        self.needs_prompt_report |=
            wants_report || !(0..timing.ticks_in(TIMELY).max(4) as i64).contains(&early_ticks);
        // The client repeats a press until it is answered, and any change once either way has lost a datagram.
        let interval = match &changes {
            None => REPORT_INTERVAL,
            Some(_) if self.reports_every_change => Duration::ZERO,
            Some(_) if packet.ack.loss.is_any() || self.has_missed_a_packet => Duration::ZERO,
            Some(changes) if changes.list.iter().any(|it| it.act.has_press()) => Duration::ZERO,
            Some(_) => CHANGE_REPORT_INTERVAL,
        };
        let needs_report = self.needs_prompt_report
            || self.unreported.is_some()
            || packet.commands.is_some()
            || now >= self.last_reported + interval;
        self.newest_packet = number;
        self.last_heard = now;
        self.unreported = needs_report.then_some(early_ticks);
        let due =
            |age: u32| tick.saturating_sub(age.into()).min(next_tick + timing.ticks_in(MAX_LEAD));
        let oldest = match packet.lag {
            Some(_) => self.lag_limit.get_or_insert_default().oldest(next_tick, timing),
            // Or leaving it out would lift the limit from the lags of presses and commands.
            None => Moment::before(next_tick, 0),
        };
        let standing = packet.lag.map(|lag| lag.get(timing.rewind_parts())).unwrap_or_default();
        // A lag counts from the tick that the client named, even if that is too far ahead to be kept.
        let seen = |age: u32, lag: Option<i16>| {
            Moment::before(tick.saturating_sub(age.into()), lag.map_or(standing.parts(), i64::from))
                .clamp(oldest, Moment::before(next_tick, 0))
        };

        if let Some(changes) = changes {
            for (number, Aged { age, lag, act }) in
                (changes.first.near(self.next_change)..).zip(changes.list)
            {
                if number < self.next_change {
                    continue;
                }
                let follows_loss =
                    mem::take(&mut self.has_lost_changes) || number > self.next_change;
                let note = (follows_loss || act.has_press())
                    .then(|| Note { number: number as u16, seen: seen(age, lag).low_bits() });
                self.next_change = number + 1;
                self.queue.push(due(age), act, note);
            }
        }
        let mut commands = Vec::new();
        if let Some(Commands { first, list }) = packet.commands {
            for (number, Aged { age, lag, act }) in
                (first.near(self.next_command)..self.command_limit).zip(list)
            {
                if number == self.next_command {
                    self.next_command += 1;
                    self.last_command_tick = self.last_command_tick.max(due(age));
                    let seen = seen(age, lag);
                    commands.push(DueCommand {
                        tick: self.last_command_tick,
                        number,
                        seen,
                        command: act,
                    });
                }
            }
        }
        let lag = packet.lag.map(|_| Lag::of_parts(seen(0, None).parts_to(due(0).max(next_tick))));
        let news = News {
            has_desynced: mem::replace(&mut self.desyncs, packet.desyncs) != packet.desyncs,
            lag: lag.filter(|&lag| mem::replace(&mut self.lag, lag) != lag),
            commands,
        };
        (news.has_desynced || news.lag.is_some() || !news.commands.is_empty()).then_some(news)
    }

    /// Whether some tick to come gets another input than the last did.
    #[inline]
    pub(super) fn has_change(&self, now: Duration) -> bool {
        !self.queue.is_empty() || self.is_released != (self.silence(now) > HOLD)
    }

    /// However many packets came, a tick gets one input.
    pub(super) fn take(&mut self, now: Duration, tick: u64) -> (LocalInputs<I>, Option<Pressed>) {
        let is_silent = self.silence(now) > HOLD;
        let (input, press) = self.queue.take(tick, MAX_LATE_PRESSES);
        // A press that came before the silence still counts.
        self.is_released = is_silent && press.is_none();
        let mut input = input.clone();
        if self.is_released {
            input.each_mut(I::release);
        }
        let pressed = press.map(|Note { number, seen }| Pressed {
            number: Low::of(number.into()),
            lag: Lag::of_parts(Moment::before(tick, 0).low_bits().wrapping_sub(seen).into()),
        });
        (input, pressed)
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

    #[inline]
    pub(in crate::server) fn needs_prompt_report(&self) -> bool {
        self.needs_prompt_report
    }

    /// The more reports a client gets, the sooner it finds that large frames are filling its link's queue.
    #[inline]
    pub(super) fn set_reports_every_change(&mut self, is_on: bool) {
        self.reports_every_change = is_on;
    }

    pub(super) fn mark_reported(&mut self) {
        self.needs_prompt_report = false;
        if self.unreported.take().is_some() {
            self.last_reported = self.last_heard;
            self.has_missed_a_packet = false;
            self.command_limit = self.next_command + MAX_COMMANDS as u64;
        }
    }
}

#[test]
fn a_client_that_leaves_its_usual_lag_out_gets_none_for_an_old_press() {
    let timing = crate::rules::rulebook::Rulebook::new(crate::rules::Rules::<()>::new("any", 1))
        .unwrap()
        .timing;
    let ack = Ack { next: Low::of(0), later: None, loss: Default::default() };
    let play = Play {
        number: Low::of(1),
        ack,
        desyncs: Low::of(0),
        tick: Some(Low::of(100)),
        lag: None,
        commands: None,
    };
    // A change that follows lost ones counts as a press.
    let changes = Changes {
        first: Low::of(5),
        list: [Aged { age: 24, lag: None, act: LocalInputs::<()>::default() }]
            .into_iter()
            .collect(),
    };
    let mut uplink = Uplink::new(PlayerId::FIRST, Duration::ZERO);
    uplink.receive(
        Duration::ZERO,
        100,
        timing,
        Packet { play, changes: Some(changes), wants_report: false },
    );
    assert_eq!(uplink.take(Duration::ZERO, 100).1.unwrap().lag, Lag::default());
}
