//! Lets each effect through to the game only once.
//!
//! An effect is raised by every run of prediction that covers its tick, and once more when that tick is confirmed. Two
//! are the same if they have the same actor, type and variant, and their [causes](Cause) agree.

use std::{collections::BTreeMap, mem};

use super::guess::{Guess, SLACK, Settled, pair_up};
use crate::{
    client::{
        inbox::Inbox,
        notes::{ClientNote, Occurrence},
        replica::Replica,
    },
    ids::{MessageId, NetId},
    input::Input,
    replication::cause::{Cause, Likeness},
    rules::rulebook::Rulebook,
};

/// How many effects await confirmation. Any more are not predicted, and so are heard once they are confirmed.
const MAX_WAITING: usize = 4096;

/// A predicted effect that the game has had.
struct Heard {
    guess: Guess,
    message_type: MessageId,
    bytes: Vec<u8>,
    /// Whether the current run of prediction has raised it.
    is_claimed: bool,
    is_confirmed: bool,
}

impl Heard {
    fn occurrence(&self, actor: NetId) -> Occurrence {
        let (message_type, cause) = (self.message_type, self.guess.cause);
        Occurrence { actor, message_type, bytes: self.bytes.clone(), cause }
    }
}

/// An effect's actor, and its place among that actor's.
type Place = (NetId, usize);

#[derive(Default)]
pub(in crate::client) struct PredictedEffects {
    heard: BTreeMap<NetId, Vec<Heard>>,
    count: usize,
    /// Confirmed effects that may be guesses which came sooner than expected. The next run of prediction tells, by
    /// whether it still raises those.
    undecided: Vec<Occurrence>,
}

impl PredictedEffects {
    pub(super) fn rewind(&mut self) {
        for heard in self.heard.values_mut().flatten() {
            heard.is_claimed = false;
        }
    }

    /// Takes a frame's effects, in the order of their ticks.
    pub(super) fn confirm<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        confirmed: impl Iterator<Item = Occurrence>,
        replica: &Replica<I>,
        inbox: &mut Inbox,
    ) {
        let mut occurrences = mem::take(&mut self.undecided);
        occurrences.extend(confirmed);
        let is_ready = |heard: &Heard, likeness| {
            likeness < Likeness::Shifted || heard.guess.cause.tick <= replica.tick()
        };
        let pairs = self.pair(rules, &occurrences, is_ready);
        for &place in pairs.iter().flatten() {
            self.at(place).is_confirmed = true;
        }
        self.drop_confirmed();
        for (occurrence, _) in occurrences.iter().zip(pairs).filter(|(_, pair)| pair.is_none()) {
            let mut guesses = self.heard.get(&occurrence.actor).into_iter().flatten();
            if guesses.any(|heard| {
                likeness(rules, occurrence, heard).is_some()
                    && is_same_variant(rules, occurrence, heard)
            }) {
                self.undecided.push(occurrence.clone());
            } else {
                hear_confirmed(occurrence, &occurrences, replica, inbox);
            }
        }
    }

    /// Takes the effects of the ticks that prediction has just run.
    pub(super) fn predict<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        predicted: Vec<Occurrence>,
        replica: &Replica<I>,
        inbox: &mut Inbox,
    ) {
        let mut occurrences = mem::take(&mut self.undecided);
        let undecided = occurrences.len();
        occurrences.extend(predicted);
        let pairs = self.pair(rules, &occurrences, |heard, _| !heard.is_claimed);
        for (index, (occurrence, pair)) in occurrences.iter().zip(pairs).enumerate() {
            let heard = || Heard {
                guess: Guess::new(occurrence.cause),
                message_type: occurrence.message_type,
                bytes: occurrence.bytes.clone(),
                is_claimed: true,
                is_confirmed: index < undecided,
            };
            match pair {
                Some(place) => {
                    let before = mem::replace(self.at(place), heard());
                    if before.guess.cause != occurrence.cause || before.bytes != occurrence.bytes {
                        inbox.probe.note(|| ClientNote::Moved {
                            from: before.occurrence(occurrence.actor),
                            to: occurrence.clone(),
                        });
                    }
                }
                None if index < undecided => {
                    hear_confirmed(occurrence, &occurrences, replica, inbox)
                }
                None if self.count < MAX_WAITING => {
                    self.heard.entry(occurrence.actor).or_default().push(heard());
                    self.count += 1;
                    inbox.hear(occurrence.clone(), twins(occurrence, &occurrences, inbox));
                }
                None => {}
            }
        }
        if undecided > 0 {
            self.drop_confirmed();
        }
    }

    /// A provisional actor is spawned so many ticks later than it last was.
    pub(super) fn shift(&mut self, actor: NetId, ticks: i64, inbox: &mut Inbox) {
        for heard in self.heard.get_mut(&actor).into_iter().flatten().filter(|_| ticks != 0) {
            let cause = heard.guess.cause;
            heard.guess.shift(ticks);
            inbox.probe.note(|| ClientNote::Moved {
                from: Occurrence { cause, ..heard.occurrence(actor) },
                to: heard.occurrence(actor),
            });
        }
    }

    /// A provisional actor has got its real id.
    pub(super) fn rename(&mut self, provisional: NetId, real: NetId) {
        if let Some(heard) = self.heard.remove(&provisional) {
            self.heard.entry(real).or_default().extend(heard);
        }
    }

    /// Forgets the guesses that the server can no longer bear out. Those of a provisional actor last while it is pending.
    pub(super) fn expire(
        &mut self,
        settled: Settled,
        slack_ticks: u64,
        is_pending: impl Fn(NetId) -> bool,
        inbox: &mut Inbox,
    ) {
        self.retain(|actor, heard| {
            let is_kept = heard.guess.outlives(settled, slack_ticks)
                || (actor.is_provisional() && is_pending(actor));
            if !is_kept {
                inbox.probe.note(|| ClientNote::WrittenOff(heard.occurrence(actor)));
            }
            is_kept
        });
    }

    /// Finds the guess that each effect is. The very same bytes count for more than the same variant.
    fn pair<I>(
        &self,
        rules: &Rulebook<I>,
        occurrences: &[Occurrence],
        allows: impl Fn(&Heard, Likeness) -> bool,
    ) -> Vec<Option<Place>> {
        let levels =
            [true, false].into_iter().flat_map(|is_same| Likeness::ALL.map(|it| (is_same, it)));
        let of: Vec<&[Heard]> = occurrences
            .iter()
            .map(|it| self.heard.get(&it.actor).map_or(&[][..], Vec::as_slice))
            .collect();
        let candidates = |item: usize| {
            let actor = occurrences[item].actor;
            (0..of[item].len()).map(move |index| (actor, index))
        };
        pair_up(occurrences.len(), levels, candidates, |(is_same, level), item, (_, index)| {
            let (occurrence, heard) = (&occurrences[item], &of[item][index]);
            allows(heard, level)
                && likeness(rules, occurrence, heard) == Some(level)
                && if is_same {
                    occurrence.bytes == heard.bytes
                } else {
                    is_same_variant(rules, occurrence, heard)
                }
        })
    }

    fn at(&mut self, (actor, index): Place) -> &mut Heard {
        &mut self.heard.get_mut(&actor).expect("it was just found")[index]
    }

    fn drop_confirmed(&mut self) {
        self.retain(|_, heard| !heard.is_confirmed);
    }

    fn retain(&mut self, mut keep: impl FnMut(NetId, &mut Heard) -> bool) {
        self.heard.retain(|&actor, heard| {
            heard.retain_mut(|heard| keep(actor, heard));
            !heard.is_empty()
        });
        self.count = self.heard.values().map(Vec::len).sum();
    }
}

fn likeness<I>(rules: &Rulebook<I>, occurrence: &Occurrence, heard: &Heard) -> Option<Likeness> {
    let likeness =
        || Cause::likeness(occurrence.cause, heard.guess.cause, rules.timing.ticks_in(SLACK));
    (occurrence.message_type == heard.message_type).then(likeness)?
}

fn is_same_variant<I>(rules: &Rulebook<I>, occurrence: &Occurrence, heard: &Heard) -> bool {
    let variants = |bytes| rules.messages.variants(occurrence.message_type, bytes);
    occurrence.bytes == heard.bytes || variants(&occurrence.bytes) == variants(&heard.bytes)
}

fn hear_confirmed<I: Input>(
    occurrence: &Occurrence,
    among: &[Occurrence],
    replica: &Replica<I>,
    inbox: &mut Inbox,
) {
    let twins = twins(occurrence, among, inbox);
    match replica.late_since(occurrence.actor) {
        Some(first) => inbox.hear_at(occurrence.cause.tick.max(first), occurrence.clone(), twins),
        None if replica.can_be_late(occurrence.actor) => {
            inbox.hear_when_drawn(occurrence.clone(), twins)
        }
        None => inbox.hear(occurrence.clone(), twins),
    }
}

/// Only the auditor needs it.
fn twins(occurrence: &Occurrence, among: &[Occurrence], inbox: &Inbox) -> usize {
    if inbox.probe.is_on() { among.iter().filter(|other| *other == occurrence).count() } else { 0 }
}
