//! The confirmed world: each frame replayed on what the client sees, to the same bits as the server's.

use std::{collections::VecDeque, sync::Arc};

use super::ClientStats;
use crate::{
    ActorId, Input, Mismatch, NetId, PlayerId, Wire, World,
    grid::Cell,
    protocol::frame::{Event, Fresh, Op, vacate},
    rules::Rulebook,
    simulation::{Held, MAX_MESSAGE_BYTES, Tick},
    wire::{BitReader, DecodeError},
    world::ActorMap,
};

/// The widest view, and the scope that everyone sees.
const MAX_SCOPES: usize = 17 * 17 + 1;
/// The most actors in one client's view.
const MAX_SEATS: usize = 1 << 22;
/// How many reports and messages wait for the game to take them. Beyond it the oldest go.
const MAX_MISMATCHES: usize = 64;
const MAX_MESSAGES: usize = 4096;

/// Sees the world after each confirmed tick.
pub(crate) type TickObserver<'a> = &'a mut dyn FnMut(u64, &World);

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
    controlled: Option<NetId>,
    /// Counts frames, so that prediction knows when to start over.
    pub(super) frames: u64,
    scopes: Vec<Scope>,
    last_cell_named: Cell,
    /// Destroyed when the frame ends unless they find a seat, so a handle survives a crossing.
    unseated: ActorMap<()>,
    health: Health,
    pub(super) mismatches: VecDeque<Mismatch>,
    pub(super) messages: VecDeque<(usize, Vec<u8>)>,
}

impl<I: Input> Replica<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        Self {
            world: rules.new_world(false),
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
            messages: VecDeque::new(),
        }
    }

    pub(super) fn controlled(&self) -> Option<ActorId> {
        self.world.resolve(self.controlled?)
    }

    pub(super) fn apply(
        &mut self,
        frame: &[u8],
        stats: &mut ClientStats,
        observer: TickObserver<'_>,
    ) -> Result<(), DecodeError> {
        let mut reader = BitReader::new(frame);
        self.frames += 1;
        match Option::<Fresh>::decode(&mut reader)? {
            Some(fresh) => {
                stats.restarts += u64::from(self.player.is_some());
                self.start_afresh(&fresh);
            }
            None => {
                let changes = self.read_blocks(&mut reader)?;
                self.run_ticks(changes, stats, observer);
            }
        }
        let mut checksum = None;
        while let Some(op) = Option::<Op>::decode(&mut reader)? {
            self.run_op(op, &mut reader, &mut checksum)?;
        }
        reader.finish()?;
        self.unseated.drain().for_each(|(actor, ())| _ = self.world.destroy(actor));
        observer(self.tick, &self.world);
        if let Some(checksum) = checksum.filter(|_| self.health != Health::Desynced) {
            let is_sound = self.rules.hash_world(&self.world) as u32 == checksum;
            self.health = if is_sound { Health::Sound } else { Health::Desynced };
            *if is_sound { &mut stats.checksums_verified } else { &mut stats.desyncs } += 1;
        }
        Ok(())
    }

    fn start_afresh(&mut self, fresh: &Fresh) {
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
    ) -> Result<Vec<(Event, ActorId, Change<'a, I>)>, DecodeError> {
        let mut changes = Vec::new();
        for scope in &mut self.scopes {
            scope.departed.clear();
            while let Some((event, seat)) =
                Event::read(self.rules.frame_ticks(), scope.seats.len(), reader)?
            {
                let actor = scope.seats[seat];
                let change = match event {
                    Event::Input { .. } => Change::Input(I::decode(reader)?),
                    Event::Corrected { .. } => {
                        let (kind, len) =
                            (reader.read_choice(self.rules.kinds.len())?, reader.read_len()?);
                        Change::Correction { kind, bits: reader.split(len)? }
                    }
                    Event::Destroyed { .. } => {
                        scope.vacated.push(seat);
                        Change::Destruction
                    }
                    Event::Departed => {
                        scope.vacated.push(seat);
                        scope.departed.push(actor);
                        actor.map(|actor| self.unseated.insert(actor, ()));
                        continue;
                    }
                };
                changes.extend(actor.map(|actor| (event, actor, change)));
            }
            vacate(&mut scope.seats, &mut scope.vacated, |_, _| {});
        }
        changes.sort_by_key(|(event, ..)| event.tick_and_phase());
        Ok(changes)
    }

    fn run_ticks(
        &mut self,
        changes: Vec<(Event, ActorId, Change<'_, I>)>,
        stats: &mut ClientStats,
        observer: TickObserver<'_>,
    ) {
        let (mut changes, mut steered) = (changes.into_iter().peekable(), Vec::new());
        for offset in 0..self.rules.frame_ticks() {
            if offset > 0 {
                // The last tick is observed once its arrivals are in.
                observer(self.tick, &self.world);
            }
            self.tick += 1;
            stats.confirmed_ticks += 1;
            for phase in 0..3 {
                if phase == 2 {
                    Tick::replayed(&self.rules, self.tick, self.seed).step(&mut self.world);
                }
                while let Some((_, actor, change)) =
                    changes.next_if(|(event, ..)| event.tick_and_phase() == (offset, phase))
                {
                    match change {
                        Change::Input(input) => {
                            self.world.insert(actor, Held(input));
                            steered.push(actor);
                        }
                        Change::Correction { kind, mut bits } => {
                            stats.corrections += 1;
                            // It fails only against a base that is already wrong, which the checksum heals.
                            _ = self.rules.kinds[kind].correct(&mut self.world, actor, &mut bits);
                        }
                        Change::Destruction => _ = self.world.destroy(actor),
                    }
                }
            }
            steered.drain(..).for_each(|actor| Held::<I>::end_tick(&mut self.world, actor));
        }
    }

    fn run_op(
        &mut self,
        op: Op,
        reader: &mut BitReader<'_>,
        checksum: &mut Option<u32>,
    ) -> Result<(), DecodeError> {
        let scopes = self.scopes.len();
        match op {
            Op::Crossed => {
                let (scope, source) = (reader.read_choice(scopes)?, reader.read_choice(scopes)?);
                let departed = &self.scopes[source].departed;
                let actor =
                    departed[reader.read_choice(departed.len())?].ok_or(DecodeError::Invalid)?;
                self.add_seat(scope, actor)?;
            }
            Op::Arrived => {
                let scope = reader.read_choice(scopes)?;
                let actor = self.read_actor(scope, reader)?;
                self.add_seat(scope, actor)?;
            }
            Op::Baseline => self.read_baseline(reader)?,
            Op::Watch => self.read_watch(reader)?,
            Op::Extend => {
                let (scope, seats) = (reader.read_choice(scopes)?, self.read_seat_count(reader)?);
                self.scopes[scope].seats.splice(..0, std::iter::repeat_n(None, seats));
            }
            Op::Unwatch => self.unwatch(reader.read_choice(scopes)?),
            Op::Checksum => *checksum = Some(reader.read_bits(32)? as u32),
            Op::Control => self.controlled = Wire::decode(reader)?,
            Op::Heal => self.health = Health::Healing,
            Op::Message => {
                let (message_type, bytes) =
                    (reader.read_choice(self.rules.message_types())?, Vec::decode(reader)?);
                if bytes.len() > MAX_MESSAGE_BYTES {
                    return Err(DecodeError::Invalid);
                }
                crate::push_bounded(&mut self.messages, MAX_MESSAGES, (message_type, bytes));
            }
        }
        Ok(())
    }

    fn read_baseline(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let scope = reader.read_choice(self.scopes.len())?;
        let top = reader.read_choice(self.scopes[scope].seats.len())?;
        for seat in (0..=top).rev() {
            let actor = self.read_actor(scope, reader)?;
            if let Some(ousted) = self.scopes[scope].seats[seat].replace(actor) {
                self.unseated.insert(ousted, ());
            }
            self.unseated.remove(actor);
            if !reader.read_bool()? {
                return Ok(());
            }
        }
        Err(DecodeError::Invalid)
    }

    fn read_watch(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let mut cell = Some(self.last_cell_named);
        cell.decode_delta(reader)?;
        let seats = self.read_seat_count(reader)?;
        if self.scopes.len() == MAX_SCOPES {
            return Err(DecodeError::Invalid);
        }
        self.last_cell_named = cell.unwrap_or(self.last_cell_named);
        self.scopes.push(Scope { cell, seats: vec![None; seats], ..Scope::default() });
        Ok(())
    }

    fn read_seat_count(&self, reader: &mut BitReader<'_>) -> Result<usize, DecodeError> {
        let taken: usize = self.scopes.iter().map(|scope| scope.seats.len()).sum();
        Some(usize::decode(reader)?)
            .filter(|&seats| seats <= MAX_SEATS.saturating_sub(taken))
            .ok_or(DecodeError::Invalid)
    }

    fn unwatch(&mut self, scope: usize) {
        for actor in self.scopes.remove(scope).seats.into_iter().flatten() {
            self.unseated.insert(actor, ());
        }
    }

    fn add_seat(&mut self, scope: usize, actor: ActorId) -> Result<(), DecodeError> {
        if self.scopes[scope].seats.len() >= MAX_SEATS || self.world.len() > MAX_SEATS {
            return Err(DecodeError::Invalid);
        }
        self.unseated.remove(actor);
        self.scopes[scope].seats.push(Some(actor));
        Ok(())
    }

    fn read_actor(
        &mut self,
        scope: usize,
        reader: &mut BitReader<'_>,
    ) -> Result<ActorId, DecodeError> {
        reader.area =
            self.rules.space.zip(self.scopes[scope].cell).map(|(space, cell)| space.area(cell));
        let (actor, mismatch) = self.rules.read_actor(&mut self.world, reader)?;
        reader.area = None;
        if let Some(mismatch) = mismatch.filter(|_| self.health == Health::Healing) {
            crate::push_bounded(&mut self.mismatches, MAX_MISMATCHES, mismatch);
        }
        Ok(actor)
    }
}
