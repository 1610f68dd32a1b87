//! The confirmed world: each frame replayed on what the client sees, to the same bits as the server's.

mod ops;

use std::{cell::RefCell, collections::VecDeque, sync::Arc};

use super::{
    ActorEvent, ClientStats, Reason, Traffic, crowd::Crowd, mailbox::Mailbox, presence::Presence,
    provisional::Provisional,
};
use crate::{
    ActorId, Input, Mismatch, NetId, PlayerId, Wire, World,
    grid::Cell,
    protocol::{
        frame::{ChunkEdit, Entry, Event, Fresh, Op, vacate},
        table::{Relayed, read_table},
    },
    rules::{Audience, Rulebook},
    simulation::{Held, History, Notes, Tick},
    wire::{BitReader, DecodeError},
    world::ActorMap,
};

/// Sees the world after each confirmed tick.
pub(crate) type TickObserver<'a> = &'a mut dyn FnMut(u64, &World, &Crowd);

#[derive(Default)]
struct Scope {
    cell: Option<Cell>,
    /// A seat is empty until its baseline comes.
    seats: Vec<Option<ActorId>>,
    vacated: Vec<usize>,
    departed: Vec<Option<ActorId>>,
}

enum Change<'a, I> {
    Input(I),
    Correction { kind: usize, bits: BitReader<'a> },
    Destruction,
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Sound,
    /// A checksum failed, and so will the others until the server hears of it.
    Desynced,
    Healing,
}

pub(super) struct Replica<I> {
    rules: Arc<Rulebook<I>>,
    pub(super) world: World,
    pub(super) tick: u64,
    pub(super) seed: u64,
    pub(super) player: Option<PlayerId>,
    pub(super) resets: u32,
    controlled: Option<NetId>,
    /// How many of the player's commands it includes.
    pub(super) commands: u64,
    pub(super) crowd: Crowd,
    /// A handle that finds nothing, for snapshots of actors that are not here yet.
    nobody: ActorId,
    /// Counts frames, so that prediction knows when to start over.
    pub(super) frames: u64,
    scopes: Vec<Scope>,
    last_cell_named: Cell,
    /// Destroyed when the frame ends unless they find a seat, so a handle survives a crossing.
    unseated: ActorMap<()>,
    health: Health,
    pub(super) mismatches: VecDeque<Mismatch>,
    pub(super) is_admin: bool,
    pub(super) mailbox: Mailbox,
    pub(super) presence: Presence,
    pub(super) provisional: Provisional,
    pub(super) history: History,
    notes: RefCell<Notes<I>>,
}

impl<I: Input> Replica<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        let mut world = rules.new_world(false);
        Self {
            nobody: world.reserve(),
            world,
            resets: 0,
            commands: 0,
            crowd: Crowd::default(),
            rules,
            tick: 0,
            seed: 0,
            player: None,
            controlled: None,
            frames: 0,
            scopes: Vec::new(),
            last_cell_named: Cell::default(),
            unseated: ActorMap::default(),
            health: Health::Sound,
            mismatches: VecDeque::new(),
            is_admin: false,
            mailbox: Mailbox::default(),
            presence: Presence::default(),
            provisional: Provisional::default(),
            history: History::default(),
            notes: RefCell::default(),
        }
    }

    pub(super) fn controlled(&self) -> Option<ActorId> {
        self.world.resolve(self.controlled?)
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = Cell> {
        self.scopes.iter().filter_map(|scope| scope.cell)
    }

    /// Prediction is about to start over from this world.
    pub(super) fn rewind(&mut self) {
        self.provisional.rewind(&mut self.world);
        self.mailbox.rewind(self.tick);
    }

    pub(super) fn drop_wrong_guesses(&mut self) {
        let went = |actor| self.presence.note(ActorEvent::Went(actor, Reason::Mispredicted));
        self.provisional.drop_wrong(&mut self.world, self.tick, went);
    }

    pub(super) fn apply(
        &mut self,
        frame: &[u8],
        stats: &mut ClientStats,
        observer: TickObserver<'_>,
    ) -> Result<(), DecodeError> {
        let mut reader = BitReader::new(frame);
        self.frames += 1;
        let mut why_gone = Reason::LeftView;
        match Option::<Fresh>::decode(&mut reader)? {
            Some(fresh) => {
                stats.restarts += u64::from(fresh.is_restart);
                if fresh.resets != self.resets {
                    why_gone = Reason::Destroyed;
                }
                self.start_afresh(&fresh);
            }
            None => {
                let changes = self.read_blocks(&mut reader, &mut stats.traffic)?;
                let before = reader.remaining();
                let edits = self.read_edits(&mut reader)?;
                stats.traffic.ground += (before - reader.remaining()).saturating_sub(1) as u64;
                self.run_ticks(changes, edits, stats, observer);
            }
        }
        let mut checksum = None;
        while let Some(op) = Option::<Op>::decode(&mut reader)? {
            let before = reader.remaining();
            self.run_op(op, &mut reader, &mut checksum)?;
            stats
                .traffic
                .of_op(op)
                .into_iter()
                .for_each(|bits| *bits += (before - reader.remaining()) as u64);
        }
        while reader.remaining() > 0 {
            if reader.read_bits(reader.remaining().min(56) as u32)? != 0 {
                return Err(DecodeError::Trailing);
            }
        }
        self.check_ground_size()?;
        self.see_off(why_gone);
        let controlled = self.controlled();
        self.crowd.end_frame(&mut self.world, controlled);
        self.history.record(&self.rules, self.tick, &self.world);
        observer(self.tick, &self.world, &self.crowd);
        if let Some(checksum) = checksum.filter(|_| self.health != Health::Desynced) {
            let is_sound = self.rules.hash_world(&self.world, |actor| !self.crowd.is_loose(actor))
                as u32
                == checksum;
            self.health = if is_sound { Health::Sound } else { Health::Desynced };
            *if is_sound { &mut stats.checksums_verified } else { &mut stats.desyncs } += 1;
        }
        Ok(())
    }

    /// Removes the actors that the frame has left without a seat, and the guesses that it has overtaken.
    fn see_off(&mut self, reason: Reason) {
        for (actor, ()) in self.unseated.drain().filter(|&(actor, ())| self.world.destroy(actor)) {
            self.presence.note(ActorEvent::Went(actor, reason));
        }
        // These were spawned as predicted, and did not last to the end of the frame.
        while let Some(actor) = self.world.take_promised(None) {
            self.world.release(actor);
            self.presence.note(ActorEvent::Went(actor, Reason::Destroyed));
        }
        self.drop_wrong_guesses();
    }

    fn start_afresh(&mut self, fresh: &Fresh) {
        self.world.chunks.retain(|_| false);
        (self.is_admin, self.resets) = (false, fresh.resets);
        while !self.scopes.is_empty() {
            self.unwatch(self.scopes.len() - 1);
        }
        (self.tick, self.seed, self.player) = (fresh.tick, fresh.seed, Some(fresh.player));
        (self.controlled, self.last_cell_named, self.health) =
            (None, Cell::default(), Health::Sound);
    }

    /// Gives what happens to known actors, in order, and empties the seats that the frame vacates.
    fn read_blocks<'a>(
        &mut self,
        reader: &mut BitReader<'a>,
        traffic: &mut Traffic,
    ) -> Result<Vec<(Event, ActorId, Change<'a, I>)>, DecodeError> {
        let (mut changes, ticks) = (Vec::new(), self.rules.frame_ticks());
        for scope in &mut self.scopes {
            scope.departed.clear();
            let mut before = reader.remaining();
            loop {
                let (event, seat) = match Entry::read(ticks, scope.seats.len(), reader)? {
                    Entry::Event(event, seat) => (event, seat),
                    Entry::Table => {
                        read_table(
                            ticks,
                            scope.seats.len(),
                            reader,
                            |Relayed { seat, tick, input }| {
                                let change =
                                    |actor| (Event::Input { tick }, actor, Change::Input(input));
                                changes.extend(scope.seats[seat].map(change));
                            },
                        )?;
                        traffic.inputs += (before - reader.remaining()) as u64;
                        before = reader.remaining();
                        continue;
                    }
                    Entry::End => break,
                };
                let actor = scope.seats[seat];
                let change = match event {
                    Event::Input { .. } => Some(Change::Input(I::decode(reader)?)),
                    Event::Corrected { .. } => {
                        let (kind, len) =
                            (reader.read_choice(self.rules.kinds.len())?, reader.read_len()?);
                        Some(Change::Correction { kind, bits: reader.split(len)? })
                    }
                    Event::Destroyed { .. } => {
                        scope.vacated.push(seat);
                        Some(Change::Destruction)
                    }
                    Event::Loosened => {
                        actor.inspect(|&actor| {
                            self.crowd.note(&mut self.world, actor, self.tick, true)
                        });
                        None
                    }
                    Event::Departed => {
                        scope.vacated.push(seat);
                        scope.departed.push(actor);
                        actor.map(|actor| self.unseated.insert(actor, ()));
                        None
                    }
                };
                *traffic.of_event(event) += (before - reader.remaining()) as u64;
                before = reader.remaining();
                changes.extend(actor.zip(change).map(|(actor, change)| (event, actor, change)));
            }
            vacate(&mut scope.seats, &mut scope.vacated, |_, _| {});
        }
        self.crowd.freeze(&mut self.world);
        // Secrets come in no snapshot, so their corrections always count.
        changes.retain(|(_, actor, change)| match change {
            Change::Correction { kind, .. } if self.rules.audiences[*kind] != Audience::All => true,
            Change::Destruction => true,
            Change::Input(_) | Change::Correction { .. } => !self.crowd.is_frozen(*actor),
        });
        changes.sort_by_key(|(event, ..)| event.tick_and_phase());
        Ok(changes)
    }

    fn read_edits(&self, reader: &mut BitReader<'_>) -> Result<Vec<ChunkEdit>, DecodeError> {
        let mut edits = Vec::new();
        while self.rules.ground.is_some() && reader.read_bool()? {
            edits.push(ChunkEdit::decode(reader)?);
        }
        Ok(edits)
    }

    fn run_ticks(
        &mut self,
        changes: Vec<(Event, ActorId, Change<'_, I>)>,
        edits: Vec<ChunkEdit>,
        stats: &mut ClientStats,
        observer: TickObserver<'_>,
    ) {
        let (mut changes, mut steered) = (changes.into_iter().peekable(), Vec::new());
        for offset in 0..self.rules.frame_ticks() {
            if offset > 0 {
                // The last tick is observed once its arrivals are in.
                observer(self.tick, &self.world, &self.crowd);
                self.history.record(&self.rules, self.tick, &self.world);
            }
            self.tick += 1;
            stats.confirmed_ticks += 1;
            for phase in 0..3 {
                if phase == 2 {
                    Tick::replayed(&self.rules, self.tick, self.seed, &self.notes)
                        .step(&mut self.world, |_| {});
                    self.notes
                        .get_mut()
                        .effects
                        .drain(..)
                        .for_each(|effect| self.mailbox.confirm(effect, self.tick));
                }
                while let Some((_, actor, change)) =
                    changes.next_if(|(event, ..)| event.tick_and_phase() == (offset, phase))
                {
                    match change {
                        Change::Input(input) => {
                            Held::change(&mut self.world, actor, &input);
                            steered.push(actor);
                        }
                        Change::Correction { kind, mut bits } => {
                            stats.corrections += 1;
                            // It fails only against a base that is already wrong, which the checksum heals.
                            _ = self.rules.kinds[kind].correct(&mut self.world, actor, &mut bits);
                        }
                        Change::Destruction => {
                            self.world.destroy(actor);
                            self.presence.note(ActorEvent::Went(actor, Reason::Destroyed));
                        }
                    }
                }
            }
            for edit in edits.iter().filter(|edit| edit.tick == offset) {
                if edit.is_first || self.world.chunks.get(edit.cell).is_some() {
                    self.world.chunks.apply_to(edit.cell, &edit.bytes, self.seed);
                }
            }
            steered.drain(..).for_each(|actor| Held::<I>::end_tick(&mut self.world, actor));
        }
    }
}
