//! Applies a frame's operations: who comes into view, what is watched, and what is for this client alone.

use std::collections::BTreeSet;

use super::{
    Standing,
    bulk::Bulk,
    confirmed::Confirmed,
    health::Health,
    ledger::Ledger,
    loose::LooseActors,
    seats::{MAX_SEATS, Seats},
    sink::Sink,
    stale::Stale,
};
use crate::{
    client::{
        actor_event::{ActorEvent, Reason},
        link::Loading,
    },
    grid::Cell,
    ids::NetId,
    input::Input,
    protocol::frame::{
        actor::{ReadActor, read_id, read_state},
        coarse::{Place, read_values},
        codebook::Codebook,
        ops::{Op, PartChecksum, Raised, Target, Watched, read_more, read_plane},
        snapshots::Snapshot,
    },
    replication::{actor, audience::Audience, cause::Origin, message::Effect, mismatch::Mismatch},
    rules::rulebook::Rulebook,
    wire::{BitReader, DecodeError, Wire},
    world::{ActorId, World, location::Address},
};

/// The most ground that a client holds, before compression.
const MAX_CHUNKS: usize = 1 << 16;
const MAX_GROUND_BYTES: usize = 256 << 20;

pub(super) enum Checksum {
    Whole(u32),
    Part(PartChecksum),
}

/// The parts of the replica that one frame's operations change.
pub(super) struct Operations<'a, I, S> {
    pub(super) rules: &'a Rulebook<I>,
    pub(super) tick: u64,
    /// The last tick of the frame before. A fresh frame may repeat what that told of.
    pub(super) earlier_tick: u64,
    /// Each command of the client's own that this frame's effects name: its place, and its number.
    pub(super) commands: Vec<(u64, u64)>,
    /// The actors whose steps the client has run even if they are loose: its own, and those that it follows.
    pub(super) stepped: Vec<NetId>,
    pub(super) confirmed: &'a mut Confirmed<I>,
    pub(super) stale: &'a mut Stale,
    pub(super) book: &'a mut Codebook,
    pub(super) seats: &'a mut Seats,
    pub(super) loose: &'a mut LooseActors,
    pub(super) health: &'a mut Health,
    pub(super) ledger: &'a mut Ledger,
    pub(super) standing: &'a mut Standing,
    /// A handle that finds nothing, for snapshots of actors that are not here yet.
    pub(super) nobody: ActorId,
    pub(super) bulk: &'a mut Bulk,
    pub(super) checksum: &'a mut Option<Checksum>,
    pub(super) sink: &'a mut S,
}

impl<I: Input, S: Sink> Target for Operations<'_, I, S> {
    fn watched(&self) -> &impl Watched {
        &*self.seats
    }

    fn apply(&mut self, op: Op<'_>, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        match op {
            Op::Crossed { scope, from, departure } => {
                let actor =
                    self.seats.departed(from.index, departure.index).ok_or(DecodeError::Invalid)?;
                self.seats.push(scope.index, Some(actor))?;
            }
            Op::Arrived { scope } => self.read_arrival(scope.index, Reason::EnteredView, reader)?,
            Op::Spawned { scope } => self.read_arrival(scope.index, Reason::Spawned, reader)?,
            Op::Skipped { scope } => self.seats.push(scope.index, None)?,
            Op::Baseline { scope, seat } => self.read_baseline(scope.index, seat.index, reader)?,
            Op::Snapshots { scope } => self.read_snapshots(scope.index, reader)?,
            Op::Watch { cell, seats, .. } => {
                let mut address = Address { cell, ..self.seats.last_watch() };
                if self.rules.locator.has_planes() {
                    read_plane(&mut address, reader)?;
                }
                self.seats.watch(address, seats)?;
            }
            Op::Extend { scope, seats } => self.seats.extend(scope.index, seats)?,
            Op::Unwatch { scope } => self.seats.unwatch(scope.index),
            Op::Gave { index, number } => {
                self.commands.push((index, number));
            }
            Op::Caused(mut spawns) => {
                spawns
                    .retain(|it| self.tick.saturating_sub(it.ticks_ago.into()) > self.earlier_tick);
                for (net_id, handle) in self.sink.caused(&spawns, self.tick) {
                    self.confirmed.promise(net_id, handle);
                }
            }
            Op::LooseEffect(raised) if self.stepped.contains(&raised.actor) => {
                self.ledger.count_message(raised.message_type, &raised.bytes);
            }
            Op::Effect(raised) | Op::LooseEffect(raised) => {
                let Raised { ticks_ago, actor, origin, message_type, bytes } = raised;
                self.ledger.count_message(message_type, &bytes);
                let origin = match origin {
                    Origin::Command { number: place } => {
                        let own = self.commands.iter().find(|(index, _)| *index == place);
                        own.map_or(Origin::Referee, |&(_, number)| Origin::Command { number })
                    }
                    other => other,
                };
                let effect = Effect {
                    actor,
                    maker: origin.into(),
                    scope: Address::EVERYONE,
                    message_type,
                    bytes,
                };
                self.sink.effect(effect, self.tick.saturating_sub(ticks_ago.into()));
            }
            Op::Pressed { number, ticks_ago } => {
                self.sink.pressed(number, self.tick.saturating_sub(ticks_ago.into()));
            }
            Op::Secrets { scope, seat } => {
                let seated = self.seats.occupant(scope.index, seat.index).unwrap_or(self.nobody);
                actor::read(
                    &self.rules.kinds,
                    &mut self.confirmed.world,
                    seated,
                    Audience::Group,
                    reader,
                    &mut self.ledger.actors,
                )?;
            }
            Op::Chunk { cell, packed } => {
                self.bulk.forget(|chunk| chunk == cell);
                self.replace_chunk(cell, |this| this.confirmed.world.chunks.unpack(cell, &packed))?;
            }
            Op::GroundLags(lags) => self.loose.ground_lags = lags,
            Op::Probe(_) => {}
            Op::Revise => self.book.revise(&self.book.read_revision(reader)?),
            Op::Expect { cell } => self.bulk.expect(cell)?,
            Op::Install { cell, parcel } => {
                let seed = self.confirmed.seed();
                self.replace_chunk(cell, |this| {
                    this.bulk.install(cell, parcel, &mut this.confirmed.world.chunks, seed)
                })?;
            }
            Op::Keep { regions, except } => {
                if let Some(mut ground) = self.bulk.earlier_ground.take() {
                    let (regions, except) =
                        (BTreeSet::from_iter(regions), BTreeSet::from_iter(except));
                    ground.retain(|chunk| {
                        regions.contains(&self.rules.region_of(chunk)) && !except.contains(&chunk)
                    });
                    self.confirmed.world.chunks = ground;
                }
            }
            Op::Coarse { scope, actor, place } => {
                self.read_coarse(scope.index, actor, place, reader)?
            }
            Op::Gone { actor, is_destroyed } => self.drop_coarse(actor, is_destroyed),
            Op::Detail { scope, seats } => {
                for actor in self.seats.set_detail(scope.index, seats)? {
                    self.loose.note_coarse(&mut self.confirmed.world, actor, self.tick, self.sink);
                }
            }
            Op::Loading(bytes) => {
                self.standing.loading = Loading::after(self.standing.loading, bytes.into())
            }
            Op::PartChecksum(part) => *self.checksum = Some(Checksum::Part(part)),
            Op::Forget { region } => {
                self.bulk.forget(|chunk| self.rules.region_of(chunk) == region);
                self.confirmed.world.chunks.retain(|chunk| self.rules.region_of(chunk) != region);
            }
            Op::Checksum(checksum) => *self.checksum = Some(Checksum::Whole(checksum)),
            Op::Control { actor, is_admin } => {
                self.standing.controlled.0[0] = actor;
                for actor in &mut self.standing.controlled.0[1..self.rules.local_seats] {
                    *actor = Wire::decode(reader)?;
                }
                self.standing.is_admin = is_admin;
            }
            Op::Heal => self.health.begin_healing(),
            Op::Commanded(count) => self.standing.commands = count,
        }
        Ok(())
    }
}

impl<I: Input, S: Sink> Operations<'_, I, S> {
    fn read_arrival(
        &mut self,
        scope: usize,
        reason: Reason,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let actor = self.read_actor(scope, reason, reader)?;
        if self.confirmed.world.len() > MAX_SEATS {
            return Err(DecodeError::Invalid);
        }
        self.seats.push(scope, Some(actor))
    }

    fn read_baseline(
        &mut self,
        scope: usize,
        top: usize,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        for seat in (0..=top).rev() {
            let actor = self.read_actor(scope, Reason::EnteredView, reader)?;
            self.seats.fill(scope, seat, actor);
            if !read_more(reader)? {
                return Ok(());
            }
        }
        Err(DecodeError::Invalid)
    }

    fn read_snapshots(
        &mut self,
        scope: usize,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let (seats, area) =
            (self.seats.seats(scope), self.rules.locator.area(self.seats.cell(scope)));
        let occupant = |seat| self.seats.occupant(scope, seat).unwrap_or(self.nobody);
        while let Some(snapshot) = Snapshot::read(
            &self.rules.kinds,
            &mut self.confirmed.world,
            seats,
            occupant,
            area,
            reader,
            &mut self.ledger.snapshots,
        )? {
            if let Some(actor) = self.seats.occupant(scope, snapshot.seat.index) {
                self.loose.note(
                    &mut self.confirmed.world,
                    actor,
                    self.tick,
                    !snapshot.is_last,
                    self.sink,
                );
            }
        }
        Ok(())
    }

    fn replace_chunk(
        &mut self,
        cell: Cell,
        replace: impl FnOnce(&mut Self) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        let before = self.confirmed.world.chunks.hash(cell);
        replace(self)?;
        if self.health.is_healing() && before != self.confirmed.world.chunks.hash(cell) {
            self.health.report(Mismatch::of_ground(cell));
        }
        check_ground_size(&self.confirmed.world)
    }

    fn read_coarse(
        &mut self,
        scope: usize,
        net_id: NetId,
        place: Place,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let area = self.rules.locator.area(self.seats.cell(scope));
        let actor = match (self.confirmed.world.resolve_with_globals(net_id), place) {
            (Some(actor), _) => {
                self.seats.take_out(scope, actor, !self.loose.is_coarse(actor));
                actor
            }
            (None, Place::Partial) => self.nobody,
            (None, _) => self.add_actor(net_id, Reason::EnteredView),
        };
        let world = &mut self.confirmed.world;
        read_values(
            &self.rules.kinds,
            (world, actor),
            area,
            &self.bulk.parcels,
            reader,
            &mut self.ledger.snapshots,
        )?;
        if actor == self.nobody {
            return Ok(());
        }
        self.stale.seat(actor);
        match place {
            Place::Coarse | Place::Partial => {
                self.loose.note_coarse(world, actor, self.tick, self.sink)
            }
            Place::Followed => {
                self.seats.follow(actor)?;
                self.loose.note(world, actor, self.tick, false, self.sink);
            }
            Place::Seat { seat, is_loose } => {
                self.seats.fill(scope, seat.index, actor);
                self.loose.note(world, actor, self.tick, is_loose, self.sink);
            }
        }
        if world.len() > MAX_SEATS { Err(DecodeError::Invalid) } else { Ok(()) }
    }

    fn drop_coarse(&mut self, net_id: NetId, is_destroyed: bool) {
        if let Some(actor) = self.confirmed.world.resolve(net_id)
            && (self.loose.is_coarse(actor) || self.seats.followed().contains(&actor))
        {
            self.seats.unfollow(actor);
            self.confirmed.remove(
                actor,
                if is_destroyed { Reason::Destroyed } else { Reason::LeftView },
                self.loose,
                self.sink,
            );
        }
    }

    fn add_actor(&mut self, net_id: NetId, reason: Reason) -> ActorId {
        // The picture has shown one that is promised since it was predicted.
        let is_new = !self.confirmed.world.is_promised(net_id);
        let actor = self.confirmed.world.spawn_as(net_id);
        if is_new {
            self.sink.actor_event(ActorEvent::Came(actor, reason));
        }
        actor
    }

    fn read_actor(
        &mut self,
        scope: usize,
        reason: Reason,
        reader: &mut BitReader<'_>,
    ) -> Result<ActorId, DecodeError> {
        let net_id = read_id(reader)?;
        let known = self.confirmed.world.resolve_with_globals(net_id);

        let was_exact = known.is_some_and(|actor| !self.loose.is_loose(actor));
        let actor = known.unwrap_or_else(|| self.add_actor(net_id, reason));
        self.stale.seat(actor);
        self.seats.unfollow(actor);
        let area = self.rules.locator.area(self.seats.cell(scope));
        let ReadActor { first_change, is_loose } = read_state(
            &self.rules.kinds,
            &mut self.confirmed.world,
            actor,
            area,
            reader,
            &mut self.ledger.actors,
        )?;
        self.loose.note(&mut self.confirmed.world, actor, self.tick, is_loose, self.sink);
        if let Some((kind, field)) = first_change
            && was_exact
            && self.health.is_healing()
        {
            self.health.report(Mismatch {
                actor: net_id,
                element: self.rules.kinds[kind].codec.name(),
                field,
            });
        }
        Ok(actor)
    }
}

pub(super) fn check_ground_size(world: &World) -> Result<(), DecodeError> {
    if world.chunks.len() > MAX_CHUNKS || world.chunks.encoded_len() > MAX_GROUND_BYTES {
        return Err(DecodeError::Invalid);
    }
    Ok(())
}
