//! The confirmed world: each frame replayed on what the client sees, to the same bits as the server's.

use std::{cell::RefCell, collections::VecDeque, sync::Arc};

use super::{
    ActorEvent, ClientStats, Reason, Traffic, mailbox::Mailbox, presence::Presence,
    provisional::Provisional,
};
use crate::{
    ActorId, Input, Mismatch, NetId, PlayerId, Wire, World,
    grid::Cell,
    protocol::frame::{ChunkEdit, Event, Fresh, Op, Raised, vacate},
    rules::Rulebook,
    simulation::{Effect, Held, History, MAX_MESSAGE_BYTES, Notes, Tick},
    wire::{BitReader, DecodeError},
    world::ActorMap,
};

/// The widest view, and the scope that everyone sees.
const MAX_SCOPES: usize = 17 * 17 + 1;
/// The most actors in one client's view.
const MAX_SEATS: usize = 1 << 22;
/// The most ground that a client holds, before compression.
const MAX_CHUNKS: usize = 1 << 16;
const MAX_GROUND_BYTES: usize = 256 << 20;
/// How many reports wait for the game to take them. Beyond it the oldest go.
const MAX_MISMATCHES: usize = 64;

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
    pub(super) is_admin: bool,
    pub(super) mailbox: Mailbox,
    pub(super) presence: Presence,
    pub(super) provisional: Provisional,
    pub(super) history: History,
    notes: RefCell<Notes<I>>,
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
        match Option::<Fresh>::decode(&mut reader)? {
            Some(fresh) => {
                stats.restarts += u64::from(self.player.is_some());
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
        reader.finish()?;
        self.check_ground_size()?;
        self.see_off();
        self.history.record(&self.rules, self.tick, &self.world);
        observer(self.tick, &self.world);
        if let Some(checksum) = checksum.filter(|_| self.health != Health::Desynced) {
            let is_sound = self.rules.hash_world(&self.world) as u32 == checksum;
            self.health = if is_sound { Health::Sound } else { Health::Desynced };
            *if is_sound { &mut stats.checksums_verified } else { &mut stats.desyncs } += 1;
        }
        Ok(())
    }

    /// Removes the actors that the frame has left without a seat, and the guesses that it has overtaken.
    fn see_off(&mut self) {
        for (actor, ()) in self.unseated.drain().filter(|&(actor, ())| self.world.destroy(actor)) {
            self.presence.note(ActorEvent::Went(actor, Reason::LeftView));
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
        self.is_admin = false;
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
        let mut changes = Vec::new();
        for scope in &mut self.scopes {
            scope.departed.clear();
            let mut before = reader.remaining();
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
                        traffic.actors +=
                            (std::mem::replace(&mut before, reader.remaining()) - before) as u64;
                        continue;
                    }
                };
                *traffic.of_event(event) +=
                    (std::mem::replace(&mut before, reader.remaining()) - before) as u64;
                changes.extend(actor.map(|actor| (event, actor, change)));
            }
            vacate(&mut scope.seats, &mut scope.vacated, |_, _| {});
        }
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
                observer(self.tick, &self.world);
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
                self.add_seat(scope, Some(actor))?;
            }
            Op::Arrived | Op::Spawned => {
                let scope = reader.read_choice(scopes)?;
                let reason =
                    if matches!(op, Op::Spawned) { Reason::Spawned } else { Reason::EnteredView };
                let actor = self.read_actor(scope, reason, reader)?;
                self.add_seat(scope, Some(actor))?;
            }
            Op::Skipped => self.add_seat(reader.read_choice(scopes)?, None)?,
            Op::Caused => {
                let (kind, net_id) = Wire::decode(reader)?;
                if let Some((actor, provisional)) = self.provisional.confirm(kind, self.tick) {
                    self.world.promise(net_id, actor);
                    self.mailbox.rename(provisional, net_id);
                }
            }
            Op::Effect => {
                let Raised { ticks_ago, cause, message_type, bytes } = Wire::decode(reader)?;
                let tick = self.tick.saturating_sub(ticks_ago.into());
                self.mailbox.confirm(Effect { cause, near: None, message_type, bytes }, tick);
            }
            Op::Chunk => self.read_chunk(reader)?,
            Op::Forget => {
                let region = Wire::decode(reader)?;
                self.world.chunks.retain(|chunk| self.rules.region_of(chunk) != region);
            }
            Op::Baseline => self.read_baseline(reader)?,
            Op::Watch => self.read_watch(reader)?,
            Op::Extend => {
                let (scope, seats) = (reader.read_choice(scopes)?, self.read_seat_count(reader)?);
                self.scopes[scope].seats.splice(..0, std::iter::repeat_n(None, seats));
            }
            Op::Unwatch => self.unwatch(reader.read_choice(scopes)?),
            Op::Checksum => *checksum = Some(reader.read_bits(32)? as u32),
            Op::Control => (self.controlled, self.is_admin) = Wire::decode(reader)?,
            Op::Heal => self.health = Health::Healing,
            Op::Message => {
                let (message_type, bytes) =
                    (reader.read_choice(self.rules.message_types())?, Vec::decode(reader)?);
                if bytes.len() > MAX_MESSAGE_BYTES {
                    return Err(DecodeError::Invalid);
                }
                self.mailbox.post(message_type, bytes);
            }
        }
        Ok(())
    }

    fn read_baseline(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let scope = reader.read_choice(self.scopes.len())?;
        let top = reader.read_choice(self.scopes[scope].seats.len())?;
        for seat in (0..=top).rev() {
            let actor = self.read_actor(scope, Reason::EnteredView, reader)?;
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

    fn read_chunk(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let (cell, packed): (Cell, Vec<u8>) = Wire::decode(reader)?;
        let before = (self.health == Health::Healing).then(|| self.world.chunks.hash(cell));
        self.world.chunks.unpack(cell, &packed)?;
        if before.is_some_and(|before| before != self.world.chunks.hash(cell)) {
            crate::push_bounded(&mut self.mismatches, MAX_MISMATCHES, Mismatch::of_ground(cell));
        }
        self.check_ground_size()
    }

    fn check_ground_size(&self) -> Result<(), DecodeError> {
        let fits = self.world.chunks.len() <= MAX_CHUNKS
            && self.world.chunks.encoded_len() <= MAX_GROUND_BYTES;
        fits.then_some(()).ok_or(DecodeError::Invalid)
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

    fn add_seat(&mut self, scope: usize, actor: Option<ActorId>) -> Result<(), DecodeError> {
        if self.scopes[scope].seats.len() >= MAX_SEATS || self.world.len() > MAX_SEATS {
            return Err(DecodeError::Invalid);
        }
        actor.map(|actor| self.unseated.remove(actor));
        self.scopes[scope].seats.push(actor);
        Ok(())
    }

    fn read_actor(
        &mut self,
        scope: usize,
        reason: Reason,
        reader: &mut BitReader<'_>,
    ) -> Result<ActorId, DecodeError> {
        reader.area =
            self.rules.space.zip(self.scopes[scope].cell).map(|(space, cell)| space.area(cell));
        let net_id = NetId::decode(reader)?;
        let is_new = self.world.resolve(net_id).is_none() && !self.world.is_promised(net_id);
        let (actor, mismatch) = self.rules.read_actor(&mut self.world, net_id, reader)?;
        if is_new {
            self.presence.note(ActorEvent::Came(actor, reason));
        }
        reader.area = None;
        if let Some(mismatch) = mismatch.filter(|_| self.health == Health::Healing) {
            crate::push_bounded(&mut self.mismatches, MAX_MISMATCHES, mismatch);
        }
        Ok(actor)
    }
}
