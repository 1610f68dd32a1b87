//! What the replica reports as it applies a frame. It knows nothing of who listens, so the same replica serves a
//! client that draws, one that does not, and the auditor.

use super::loose::LooseActors;
use crate::{
    client::actor_event::ActorEvent,
    grid::Cell,
    ids::NetId,
    protocol::{counter::Low, frame::ops::Spawn},
    replication::message::Effect,
    world::{ActorId, World},
};

/// What has happened to an actor that comes as snapshots. A snapshot moves it on by so many ticks at once.
#[derive(Clone, Copy)]
pub(in crate::client) enum Jump {
    /// It was exact until now.
    First,
    Next(u64),
    /// It is exact from now on.
    Last(u64),
}

pub(in crate::client) trait Sink {
    fn actor_event(&mut self, event: ActorEvent);

    /// An effect of a confirmed tick.
    fn effect(&mut self, effect: Effect, tick: u64);

    /// An edit has been applied to a chunk, in the tick that is next confirmed.
    fn edited(&mut self, chunk: Cell, edit: &[u8]);

    /// The server applied the change of input with this number in `tick`.
    fn pressed(&mut self, number: Low<12>, tick: u64);

    /// The controlled actor has spawned these in the frame that ends with `tick`. Gives the
    /// [reserved](super::Replica::reserve_handle) handles that any of them are to get.
    fn caused(&mut self, spawns: &[Spawn], tick: u64) -> Vec<(NetId, ActorId)>;

    fn jumped(&mut self, actor: ActorId, jump: Jump);

    /// The world is now as the server's was at the end of `tick`.
    fn confirmed(&mut self, tick: u64, world: &World, loose: &LooseActors);
}
