//! The second part of a frame: who comes into view, what is watched, and what is for this client alone.

use super::{Health, Replica, Scope};
use crate::{
    ActorEvent, ActorId, Input, Mismatch, NetId, Reason, Wire,
    grid::Cell,
    math::Area,
    protocol::frame::{Op, Raised},
    rules::Audience,
    simulation::Effect,
    wire::{BitReader, DecodeError},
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

impl<I: Input> Replica<I> {
    pub(super) fn run_op(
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
            Op::Commanded => self.commands = Wire::decode(reader)?,
            Op::Snapshots => self.read_snapshots(reader)?,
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

    fn read_snapshots(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let scope = reader.read_choice(self.scopes.len())?;
        reader.area = self.area(scope);
        while reader.read_bool()? {
            let seats = &self.scopes[scope].seats;
            let (actor, is_last) = (seats[reader.read_choice(seats.len())?], reader.read_bool()?);
            for (_, kind) in self.rules.kinds_of(Audience::All) {
                if reader.read_bool()? {
                    kind.read(&mut self.world, actor.unwrap_or(self.nobody), reader)?;
                }
            }
            actor.inspect(|&actor| self.crowd.note(&mut self.world, actor, self.tick, !is_last));
        }
        reader.area = None;
        Ok(())
    }

    fn area(&self, scope: usize) -> Option<Area> {
        self.rules.space.zip(self.scopes[scope].cell).map(|(space, cell)| space.area(cell))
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

    pub(super) fn check_ground_size(&self) -> Result<(), DecodeError> {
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

    pub(super) fn unwatch(&mut self, scope: usize) {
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
        let net_id = NetId::decode(reader)?;
        let (known, is_promised) = (self.world.resolve(net_id), self.world.is_promised(net_id));
        let actor = known.unwrap_or_else(|| self.world.spawn_as(net_id));
        if known.is_none() && !is_promised {
            self.presence.note(ActorEvent::Came(actor, reason));
        }
        let was_exact = known.is_some() && !self.crowd.is_loose(actor);
        reader.area = self.area(scope);
        let mut changed = self.rules.read_kinds(&mut self.world, actor, Audience::All, reader)?;
        reader.area = None;
        self.crowd.note(&mut self.world, actor, self.tick, reader.read_bool()?);
        for audience in self.rules.narrow_audiences() {
            // Without the secrets it is as if each were absent.
            let absent = &mut BitReader::new(&[0; 16]);
            changed = changed.or(if reader.read_bool()? {
                self.rules.read_kinds(&mut self.world, actor, audience, reader)?
            } else {
                self.rules.read_kinds(&mut self.world, actor, audience, absent)?
            });
        }
        if let Some((kind, field)) = changed.filter(|_| was_exact && self.health == Health::Healing)
        {
            let mismatch =
                Mismatch { actor: net_id, element: self.rules.kinds[kind].name(), field };
            crate::push_bounded(&mut self.mismatches, MAX_MISMATCHES, mismatch);
        }
        Ok(actor)
    }
}
