//! The confirmed world: each frame replayed on what the client sees, to the same bits as the server's. It owns nothing
//! that is drawn or guessed, and reports what happens to a [`Sink`].

mod confirmed;
mod health;
pub(crate) mod loose;
mod ops;
mod script;
mod seats;
pub(super) mod sink;
mod stale;

use std::sync::Arc;

use confirmed::Confirmed;
use health::Health;
use loose::LooseActors;
use ops::{Operations, check_ground_size};
use script::Events;
use seats::Seats;
use sink::Sink;
use stale::Stale;

use super::{actor_event::Reason, notes::FrameNote, stats::ClientStats};
use crate::{
    grid::Cell,
    ids::{NetId, PlayerId},
    input::Input,
    protocol::frame::{self, Fresh, ops::read_ops},
    replication::{
        actor::{hash_world, remove_secrets},
        audience::Audience,
        history::History,
        mismatch::Mismatch,
    },
    rules::rulebook::Rulebook,
    wire::{BitReader, DecodeError},
    world::{ActorId, World},
};

/// What the server has said about this client's own player.
#[derive(Clone, Copy, Default)]
pub(super) struct Standing {
    pub(super) player: Option<PlayerId>,
    pub(super) controlled: Option<NetId>,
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
    stale: Stale,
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
            stale: Stale::default(),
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

    /// Whether an actor is drawn from the [history](Self::history). It may be one that has gone.
    pub(super) fn is_late(&self, actor: ActorId) -> bool {
        self.confirmed.is_late(actor, &self.loose)
    }

    /// For an actor that is drawn from the history: the first tick that has it.
    pub(super) fn late_since(&self, net_id: NetId) -> Option<u64> {
        let gone = || {
            self.history().lives().find(|(_, life)| life.end.is_some_and(|(_, id)| id == net_id))
        };
        let actor = self.world().resolve(net_id).or_else(|| Some(gone()?.0))?;
        self.history().life(actor).filter(|_| self.is_late(actor)).map(|life| life.first)
    }

    pub(super) fn note(&self, is_replayed: bool) -> FrameNote {
        let world = self.world();
        let actor = |actor| Some((world.net_id(actor)?, actor, !self.stale.has(actor)));
        let mut actors: Vec<_> = world.actors().filter_map(actor).collect();
        actors.sort_unstable();
        let (cells, controlled) = (self.cells().collect(), self.standing.controlled);
        FrameNote {
            tick: self.tick(),
            is_replayed,
            cells,
            actors,
            controlled,
            player: self.standing.player,
        }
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

    /// Says whether the frame followed on from the one before.
    pub(super) fn apply(
        &mut self,
        frame: &[u8],
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) -> Result<bool, DecodeError> {
        let reader = &mut BitReader::new(frame);
        let (resets_before, earlier_tick) = (self.standing.resets, self.tick());
        self.frames += 1;
        let fresh = frame::read_header(reader)?;
        match &fresh {
            Some(fresh) => {
                stats.restarts += u64::from(fresh.is_restart);
                self.start_afresh(fresh);
            }
            None => self.replay(reader, stats, sink)?,
        }
        let checksum = self.apply_ops(earlier_tick, reader, stats, sink)?;
        frame::read_padding(reader)?;
        check_ground_size(self.world())?;
        let is_reset = self.standing.resets != resets_before;
        if fresh.is_some() && !is_reset {
            self.keep_unseated(sink);
        }
        // The server sends a checksum only once it has sent all that is in view.
        let stale = self.stale.take_gone(checksum.is_some() || is_reset, self.confirmed.tick());
        let why_gone = if is_reset { Reason::Destroyed } else { Reason::LeftView };
        for actor in self.seats.take_unseated().chain(stale) {
            self.confirmed.remove(actor, why_gone, &self.loose, sink);
        }
        self.confirmed.break_promises(sink);
        let controlled = self.controlled();
        self.loose.end_frame(&mut self.confirmed.world, controlled);
        self.confirmed.finish_tick(&self.rules, &self.loose, sink);
        if let Some(checksum) = checksum {
            let own = || {
                hash_world(&self.rules.kinds, &self.confirmed.world, |actor| {
                    !self.loose.is_loose(actor)
                })
            };
            self.health.check(checksum, own, stats);
        }
        Ok(fresh.is_none())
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
        if events.is_ungrouped {
            for kind in rules.kinds.of(Audience::Group) {
                for actor in kind.codec.actors(&confirmed.world).to_vec() {
                    remove_secrets(&rules.kinds, &mut confirmed.world, actor, Audience::Group);
                }
            }
        }
        confirmed.replay(rules, events.into_script(&rules.kinds, loose), loose, stats, sink);
        Ok(())
    }

    /// Gives the frame's checksum, if it has one.
    fn apply_ops(
        &mut self,
        earlier_tick: u64,
        reader: &mut BitReader<'_>,
        stats: &mut ClientStats,
        sink: &mut impl Sink,
    ) -> Result<Option<u32>, DecodeError> {
        let mut checksum = None;
        let mut operations = Operations {
            rules: &self.rules,
            earlier_tick,
            commands: Vec::new(),
            tick: self.confirmed.tick(),
            confirmed: &mut self.confirmed,
            stale: &mut self.stale,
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

    fn keep_unseated(&mut self, sink: &mut impl Sink) {
        let tick = self.confirmed.tick();
        for actor in self.seats.take_unseated() {
            self.stale.keep(actor, tick, self.rules.timing);
            self.loose.note(&mut self.confirmed.world, actor, tick, true, sink);
        }
    }
}
