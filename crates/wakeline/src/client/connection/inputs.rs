//! Turns what the player does in each drawn frame into one input for each tick. Changes are kept, so that packets can
//! repeat them and prediction can replay them.

use std::{collections::VecDeque, ops::Range, time::Duration};

use crate::{
    client::notes::ClientNote,
    input::{Input, LocalInputs, TickQueue, axes::Axes},
    limits::push_bounded,
    probe::Probe,
    protocol::{
        counter::Low,
        frame::{change::Differ, ops::MAX_PRESSES_TOLD},
        packet::play::{Aged, Changes, MAX_CHANGES, MAX_LATE_PRESSES},
    },
    replication::{
        cause::Press,
        held_input::Held,
        message::Act,
        moment::{Lag, Moment},
    },
    rules::timing::Timing,
};

/// More than prediction ever replays.
const MAX_HISTORY: usize = 512;
/// How far back a packet repeats changes, if every tick has one. It is never fewer than 32.
const REPEATED: Duration = Duration::from_millis(533);
/// How many presses can wait for ticks of their own. Any more join.
const MAX_WAITING_PRESSES: usize = 3;
/// As many as a frame can tell of, and the one before them.
const MAX_APPLIED: usize = MAX_PRESSES_TOLD + 1;

const MAX_DISCRETE_BITS: u32 = 8;

/// What a player saw as they acted: the moment of the actors that are shown late, if the game has any.
pub(in crate::client) type Seen = Option<Moment>;

struct Change<I> {
    due: u64,
    input: LocalInputs<I>,
    press: Option<Seen>,
    /// Whether it changes a small field, such as a `bool`, whose passing values may each mean something.
    is_discrete: bool,
}

pub(super) struct Inputs<I> {
    seats: usize,
    axes: Axes,
    differ: Differ,
    /// Each press has the time of its update.
    queue: TickQueue<I, (Seen, Duration)>,
    /// The latest changes. Their ticks never fall.
    history: VecDeque<Change<I>>,
    /// How many changes there have been, and how many of them the server has.
    count: u64,
    acknowledged: u64,
    /// The numbers of the presses that no frame has told of yet.
    unsettled: VecDeque<u64>,
    /// The last few that one has.
    applied: VecDeque<Press>,
    /// How far behind the last tick the picture was.
    lag: Option<Lag>,
    tick: Option<u64>,
    holds_anything: bool,
}

impl<I: Input> Inputs<I> {
    pub(super) fn new(seats: usize) -> Self {
        Self {
            seats,
            axes: Axes::new(&I::schema()),
            differ: Differ::default(),
            queue: TickQueue::default(),
            history: VecDeque::new(),
            count: 0,
            acknowledged: 0,
            unsettled: VecDeque::new(),
            applied: VecDeque::new(),
            lag: None,
            tick: None,
            holds_anything: false,
        }
    }

    pub(super) fn seats(&self) -> usize {
        self.seats
    }

    /// The last tick that has its input.
    pub(super) fn tick(&self) -> Option<u64> {
        self.tick
    }

    /// Whether the server would let go of something if the client fell silent.
    pub(super) fn holds_anything(&self) -> bool {
        self.holds_anything
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn unacknowledged(&self, timing: Timing) -> usize {
        let most = (timing.ticks_in(REPEATED) as usize).clamp(32, MAX_CHANGES);
        ((self.count - self.acknowledged) as usize).min(most)
    }

    pub(super) fn lag(&self) -> Option<Lag> {
        self.lag
    }

    pub(super) fn first_unacknowledged_press(&self) -> Option<u64> {
        self.unsettled.iter().copied().find(|&press| press >= self.acknowledged)
    }

    /// Whether a change from this number on has a press.
    pub(super) fn has_press_from(&self, number: u64) -> bool {
        self.unsettled.back().is_some_and(|&press| press >= number)
    }

    /// The tick of a change that has been made, unless it is long past.
    pub(super) fn due(&self, number: u64) -> Option<u64> {
        let index = self.history.len().checked_sub((self.count - number) as usize)?;
        Some(self.history.get(index)?.due)
    }

    /// Whether any of these changes is to a small field.
    pub(super) fn has_discrete(&self, numbers: Range<u64>) -> bool {
        let newest_first = (0..self.count).rev().zip(self.history.iter().rev());
        let mut recent = newest_first.take_while(|(number, _)| *number >= numbers.start);
        recent.any(|(number, change)| number < numbers.end && change.is_discrete)
    }

    pub(super) fn first_unsettled(&self) -> Option<u64> {
        self.unsettled.front().copied()
    }

    /// The server has applied a change in `tick`, and will apply no earlier one.
    pub(super) fn settle(&mut self, number: Low<12>, tick: u64) {
        let number = number.near(self.count);
        while let Some(settled) = self.unsettled.pop_front_if(|press| *press <= number) {
            if settled == number {
                push_bounded(&mut self.applied, MAX_APPLIED, Press { number, tick });
            }
        }
    }

    /// The last press that the server has applied by a confirmed tick.
    pub(super) fn applied_by(&self, tick: u64) -> Option<Press> {
        self.applied.iter().rfind(|press| press.tick <= tick).copied()
    }

    pub(super) fn acknowledge(&mut self, count: u64) {
        self.acknowledged = self.acknowledged.max(count);
    }

    /// Takes what the player does when the clock shows `tick`. After a long frame only the last of
    /// its ticks gets the input, because the server may already have run the others.
    pub(super) fn sample(
        &mut self,
        now: Duration,
        tick: Option<u64>,
        (input, seen): (LocalInputs<I>, Seen),
        probe: &mut Probe<ClientNote>,
    ) {
        let press = input.has_press().then_some((seen, now));
        self.queue.push(0, input, press);
        let Some(tick) = tick.filter(|&tick| Some(tick) != self.tick) else { return };
        self.lag = lag_at(tick, seen);
        let went_back = self.tick.replace(tick).is_some_and(|last| tick < last);
        if went_back {
            // The server brings what it holds for later ticks forward when it gets a change for this one.
            for change in &mut self.history {
                change.due = tick.min(change.due);
            }
        }
        let held = self.held_at(tick);
        let (input, press) = self.queue.take(0, MAX_WAITING_PRESSES);
        if !went_back && input.same(&held) {
            return;
        }
        let mut released = input.clone();
        released.each_mut(I::release);
        self.holds_anything = !released.same(input);
        // The server finds a press by the input alone.
        let press = input.has_press().then(|| press.unwrap_or((seen, now)));
        if let Some((seen, at)) = press {
            self.unsettled.push_back(self.count);
            probe.note(|| ClientNote::Pressed { number: self.count, at, seen });
        }
        let is_small = |&(axis, _): &(usize, u64)| self.axes.all()[axis].bits <= MAX_DISCRETE_BITS;
        let is_discrete = (0..self.seats).any(|seat| {
            let past = Held { input: held.seat(seat), before: None };
            let found = self.differ.find(&self.axes, &past, &input.seat(seat), false);
            found.is_none_or(|change| change.differences.iter().any(is_small))
        });
        let press = press.map(|(seen, _)| seen);
        let change = Change { due: tick, input: input.clone(), press, is_discrete };
        push_bounded(&mut self.history, MAX_HISTORY, change);
        self.count += 1;
        let forgotten = self.count - self.history.len() as u64;
        self.unsettled.pop_front_if(|press| *press < forgotten);
    }

    /// What the server will apply in `tick`, if each change reaches it in time. A press that has missed its tick is
    /// expected in the first that is not confirmed.
    pub(super) fn at(&self, tick: u64, confirmed_tick: u64) -> Act<I> {
        let mut act = Act {
            inputs: self.held_at(tick),
            lag: self.lag.unwrap_or_default(),
            press: self.applied_by(tick),
        };
        let Some(first) = self.first_unsettled() else { return act };
        let changes = self.history.range(self.history.len() - (self.count - first) as usize..);
        let (mut queue, mut start) = (TickQueue::default(), None);
        for (number, change) in (first..).zip(changes.take_while(|change| change.due <= tick)) {
            queue.push(change.due, change.input.clone(), change.press.map(|seen| (number, seen)));
            start.get_or_insert(change.due.max(confirmed_tick + 1));
        }
        for replayed in start.unwrap_or(u64::MAX)..=tick {
            let (input, press) = queue.take(replayed, MAX_LATE_PRESSES);
            if let Some((number, seen)) = press {
                act.press = Some(Press { number, tick: replayed });
                act.lag = lag_at(tick, seen).filter(|_| replayed == tick).unwrap_or(act.lag);
            }
            if replayed == tick {
                act.inputs = input.clone();
            }
        }
        act
    }

    /// The last `count` changes, for a packet.
    pub(super) fn changes(&self, count: usize) -> Option<Changes<I>> {
        let tick = self.tick.filter(|_| count > 0)?;
        let aged = |Change { due, input, press, .. }: &Change<I>| Aged {
            age: u32::try_from(tick - due).unwrap_or(u32::MAX),
            lag: press.and_then(|seen| claim_at(*due, seen)),
            act: input.clone(),
        };
        let list = self.history.range(self.history.len() - count..).map(aged).collect();
        Some(Changes { first: Low::of(self.count - count as u64), list })
    }

    /// The held fields of the last change that is due by `tick`.
    fn held_at(&self, tick: u64) -> LocalInputs<I> {
        let last = self.history.iter().rfind(|change| change.due <= tick);
        let mut input = last.map_or_else(LocalInputs::default, |change| change.input.clone());
        input.end_tick();
        input
    }
}

pub(super) fn lag_at(tick: u64, seen: Seen) -> Option<Lag> {
    seen.map(|seen| Lag::of_parts(seen.parts_to(tick)))
}

/// The same for a packet, which must also say that the picture was ahead.
pub(super) fn claim_at(tick: u64, seen: Seen) -> Option<i16> {
    seen.map(|seen| seen.parts_to(tick).clamp(i16::MIN.into(), i16::MAX.into()) as i16)
}
