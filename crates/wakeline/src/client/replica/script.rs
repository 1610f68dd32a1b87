//! Reads a frame's blocks and edits into one list for each point of each tick. Blocks come scope by scope, but the
//! ticks must be replayed for all scopes at once.

use std::{iter::Peekable, vec};

use super::{loose::LooseActors, seats::Seats};
use crate::{
    ids::KindId,
    input::Input,
    protocol::frame::{
        block::{Event, ReadEvent, Relayed, Shape, read_block, read_followed},
        codebook::Codebook,
        edits::{ChunkEdit, read_edits},
        ops::Watched,
        traffic::Traffic,
    },
    replication::{audience::Audience, kinds::Kinds, tracking::Half},
    rules::rulebook::Rulebook,
    wire::{BitReader, DecodeError},
    world::ActorId,
};

pub(super) enum Change<'a, I> {
    Input(Relayed<I>),
    Correction { kind: KindId, bits: BitReader<'a> },
    Destruction,
}

/// When in its tick a change applies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    BeforeStep,
    Inputs,
    AfterStep,
}

impl From<Half> for Stage {
    fn from(half: Half) -> Self {
        match half {
            Half::BeforeStep => Self::BeforeStep,
            Half::AfterStep => Self::AfterStep,
        }
    }
}

struct Cue<'a, I> {
    when: (usize, Stage),
    actor: ActorId,
    change: Change<'a, I>,
}

/// What happened during a frame to the actors that the client has, in no order yet.
pub(super) struct Events<'a, I> {
    cues: Vec<Cue<'a, I>>,
    edits: Vec<ChunkEdit>,
    /// The actors that are coarse from the frame's start.
    pub(super) withheld: Vec<ActorId>,
}

impl<'a, I: Input> Events<'a, I> {
    /// It also closes up the seats that the frame vacates. `loosened` hears of each actor that has become loose.
    pub(super) fn read(
        rules: &Rulebook<I>,
        book: &Codebook,
        seats: &mut Seats,
        reader: &mut BitReader<'a>,
        (traffic, corrections): (&mut Traffic, &mut [u64]),
        mut loosened: impl FnMut(ActorId),
    ) -> Result<Self, DecodeError> {
        let mut events = Self { cues: Vec::new(), edits: Vec::new(), withheld: Vec::new() };
        let one = Shape::of_one(rules.timing.ticks_per_frame(), rules.kinds.len());
        for scope in 0..seats.scopes() {
            seats.begin_block(scope);
            if seats.is_coarse(scope) {
                continue;
            }
            read_block(
                Shape { seats: seats.seats(scope), ..one },
                book,
                reader,
                traffic,
                corrections,
                |seat, event| {
                    let actor = seats.occupant(scope, seat);
                    match event {
                        Event::Departed => seats.depart(scope, seat),
                        Event::Destroyed { .. } => seats.vacate(scope, seat),
                        Event::Withheld => seats.withhold(scope, seat),
                        _ => {}
                    }
                    if let Some(actor) = actor {
                        events.add(actor, event, &mut loosened);
                    }
                },
            )?;
            seats.end_block(scope);
        }
        for actor in seats.followed().to_vec() {
            read_followed(one, reader, traffic, corrections, |event| {
                if matches!(event, Event::Destroyed { .. } | Event::Withheld) {
                    seats.unfollow(actor);
                }
                events.add(actor, event, &mut loosened);
            })?;
        }
        if rules.ground.is_some() {
            events.edits = read_edits(reader, traffic)?;
        }
        Ok(events)
    }

    #[inline]
    fn add(&mut self, actor: ActorId, event: ReadEvent<'a, I>, loosened: &mut impl FnMut(ActorId)) {
        let (when, change) = match event {
            Event::Input { tick, input } => ((tick, Stage::Inputs), Change::Input(input)),
            Event::Corrected { tick, half, kind, change } => {
                ((tick, half.into()), Change::Correction { kind, bits: change })
            }
            Event::Destroyed { tick, half } => ((tick, half.into()), Change::Destruction),
            Event::Loosened => return loosened(actor),
            Event::Withheld => return self.withheld.push(actor),
            Event::Departed => return,
        };
        self.cues.push(Cue { when, actor, change });
    }

    pub(super) fn edits(&self) -> &[ChunkEdit] {
        &self.edits
    }

    /// Puts the events in order, without those that a frozen actor's next snapshot stands in for.
    pub(super) fn into_script(mut self, kinds: &Kinds, loose: &LooseActors) -> Script<'a, I> {
        self.cues.retain(|cue| match cue.change {
            // Secrets come in no snapshot of a crowd, so their corrections count for any actor that has a seat.
            Change::Correction { kind, .. } if kinds[kind].audience != Audience::All => {
                !loose.is_coarse(cue.actor)
            }
            Change::Destruction => true,
            Change::Input(_) | Change::Correction { .. } => !loose.is_frozen(cue.actor),
        });
        // An actor may go from one of the player's groups to another, and then the first one's removal must come first.
        let is_removal = |change: &Change<'_, I>| matches!(change, Change::Correction { kind, bits } if kinds[*kind].audience == Audience::Group && bits.clone().read_bool() == Ok(false));
        self.cues.sort_by_key(|cue| (cue.when, !is_removal(&cue.change)));
        Script { cues: self.cues.into_iter().peekable(), edits: self.edits }
    }
}

pub(super) struct Script<'a, I> {
    cues: Peekable<vec::IntoIter<Cue<'a, I>>>,
    edits: Vec<ChunkEdit>,
}

impl<'a, I> Script<'a, I> {
    /// The next change at one stage of a tick. The stages must be asked for in order.
    #[inline]
    pub(super) fn next_at(
        &mut self,
        tick: usize,
        stage: Stage,
    ) -> Option<(ActorId, Change<'a, I>)> {
        self.cues.next_if(|cue| cue.when == (tick, stage)).map(|cue| (cue.actor, cue.change))
    }

    pub(super) fn edits_at(&self, tick: usize) -> impl Iterator<Item = &ChunkEdit> {
        self.edits.iter().filter(move |edit| edit.tick == tick)
    }
}
