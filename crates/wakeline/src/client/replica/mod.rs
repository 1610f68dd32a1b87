//! The confirmed world: each frame replayed on what the client sees, to the same bits as the server's. It owns nothing
//! that is drawn or guessed, and reports what happens to a [`Sink`].

mod confirmed;
mod health;
pub(crate) mod loose;
mod ops;
mod script;
mod seats;
pub(super) mod sink;

use std::sync::Arc;

use confirmed::Confirmed;
use health::Health;
use loose::LooseActors;
use ops::{Operations, check_ground_size};
use script::Events;
use seats::Seats;
use sink::Sink;

use super::{
    actor_event::{ActorEvent, Reason},
    stats::ClientStats,
};
use crate::{
    grid::Cell,
    ids::{NetId, PlayerId},
    input::Input,
    protocol::frame::{self, Fresh, ops::read_ops},
    replication::{actor::hash_world, history::History, mismatch::Mismatch},
    rules::rulebook::Rulebook,
    wire::{BitReader, DecodeError},
    world::{ActorId, World},
};

/// What the server has said about this client's own player.
#[derive(Clone, Copy, Default)]
pub(super) struct Standing {
    pub(super) player: Option<PlayerId>,
    controlled: Option<NetId>,
    pub(super) is_admin: bool,
    /// How many of the player's commands the confirmed world includes.
    pub(super) commands: u64,
    /// How often the world has been reset.
    pub(super) resets: u32,
}

pub(super) struct Replica<I> {
    rules: Arc<Rulebook<I>>,
    confirmed: Confirmed<I>,
    seats: Seats,
    loose: LooseActors,
    health: Health,
    standing: Standing,
    /// A handle that finds nothing.
    nobody: ActorId,
    frames: u64,
}

impl<I: Input> Replica<I> {
    pub(super) fn new(rules: Arc<Rulebook<I>>) -> Self {
        let mut confirmed = Confirmed::new(&rules);
        Self {
            rules,
            nobody: confirmed.world.reserve(),
            confirmed,
            seats: Seats::default(),
            loose: LooseActors::default(),
            health: Health::default(),
            standing: Standing::default(),
            frames: 0,
        }
    }

    pub(super) fn world(&self) -> &World {
        &self.confirmed.world
    }

    pub(super) fn tick(&self) -> u64 {
        self.confirmed.tick()
    }

    pub(super) fn seed(&self) -> u64 {
        self.confirmed.seed()
    }

    pub(super) fn history(&self) -> &History {
        self.confirmed.history()
    }

    pub(super) fn loose(&self) -> &LooseActors {
        &self.loose
    }

    pub(super) fn standing(&self) -> Standing {
        self.standing
    }

    /// How many frames have been applied, so that prediction knows when to start over.
    pub(super) fn frames(&self) -> u64 {
        self.frames
    }

    pub(super) fn controlled(&self) -> Option<ActorId> {
        self.world().resolve(self.standing.controlled?)
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = Cell> {
        self.seats.cells()
    }

    pub(super) fn take_mismatch(&mut self) -> Option<Mismatch> {
        self.health.take_mismatch()
    }

    /// A handle that no actor gets, until the sink gives it to one or it is released.
    pub(super) fn reserve_handle(&mut self) -> ActorId {
        self.confirmed.world.reserve()
    }

    pub(super) fn release_handle(&mut self, reserved: ActorId) {
        self.confirmed.world.release(reserved);
    }

    pub(super) fn apply(
        &mut self,
        frame: &[u8],
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) -> Result<(), DecodeError> {
        let reader = &mut BitReader::new(frame);
        let resets_before = self.standing.resets;
        self.frames += 1;
        match frame::read_header(reader)? {
            Some(fresh) => {
                stats.restarts += u64::from(fresh.is_restart);
                self.start_afresh(&fresh);
            }
            None => self.replay(reader, stats, sink)?,
        }
        let checksum = self.apply_ops(reader, stats, sink)?;
        frame::read_padding(reader)?;
        check_ground_size(self.world())?;

        let why_gone = if self.standing.resets == resets_before {
            Reason::LeftView
        } else {
            Reason::Destroyed
        };
        self.remove_unseated(why_gone, sink);
        let controlled = self.controlled();
        self.loose.end_frame(&mut self.confirmed.world, controlled);
        self.confirmed.finish_tick(&self.loose, sink);
        if let Some(checksum) = checksum {
            let own = || {
                hash_world(&self.rules.kinds, &self.confirmed.world, |actor| {
                    !self.loose.is_loose(actor)
                })
            };
            self.health.check(checksum, own, stats);
        }
        Ok(())
    }

    fn start_afresh(&mut self, fresh: &Fresh) {
        self.confirmed.start_afresh(fresh.tick, fresh.seed);
        self.seats.unwatch_all();
        self.health.start_afresh();
        self.standing = Standing {
            player: Some(fresh.player),
            resets: fresh.resets,
            commands: self.standing.commands,
            ..Standing::default()
        };
    }

    fn replay(
        &mut self,
        reader: &mut BitReader<'_>,
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) -> Result<(), DecodeError> {
        let Self { rules, confirmed, seats, loose, .. } = self;
        let tick = confirmed.tick();
        let loosened = |actor| loose.note(&mut confirmed.world, actor, tick, true, sink);
        let events = Events::read(rules, seats, reader, &mut stats.traffic, loosened)?;
        loose.freeze(&mut confirmed.world);
        confirmed.replay(rules, events.into_script(&rules.kinds, loose), loose, stats, sink);
        Ok(())
    }

    /// Gives the frame's checksum, if it has one.
    fn apply_ops(
        &mut self,
        reader: &mut BitReader<'_>,
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) -> Result<Option<u32>, DecodeError> {
        let mut checksum = None;
        let mut operations = Operations {
            rules: &self.rules,
            tick: self.confirmed.tick(),
            world: &mut self.confirmed.world,
            seats: &mut self.seats,
            loose: &mut self.loose,
            health: &mut self.health,
            standing: &mut self.standing,
            nobody: self.nobody,
            checksum: &mut checksum,
            sink,
        };
        read_ops(reader, &mut operations, &mut stats.traffic)?;
        Ok(checksum)
    }

    /// Removes the actors that the frame has left without a seat.
    fn remove_unseated(&mut self, reason: Reason, sink: &mut impl Sink) {
        let world = &mut self.confirmed.world;
        for actor in self.seats.take_unseated() {
            if world.destroy(actor) {
                sink.actor_event(ActorEvent::Went(actor, reason));
            }
        }
        // These were spawned as predicted, and did not last to the end of the frame.
        while let Some(actor) = world.take_promised(None) {
            world.release(actor);
            sink.actor_event(ActorEvent::Went(actor, Reason::Destroyed));
        }
    }
}
