//! What the replica reports as it applies a frame. It knows nothing of who listens, so the same replica serves a
//! client that draws, one that does not, and the auditor.

use super::loose::LooseActors;
use crate::{
    client::actor_event::ActorEvent,
    ids::{KindId, NetId},
    replication::message::Effect,
    world::{ActorId, World},
};

pub(in crate::client) trait Sink {
    fn actor_event(&mut self, event: ActorEvent);

    /// An effect of a confirmed tick.
    fn effect(&mut self, effect: Effect, tick: u64);

    /// The controlled actor has spawned one by `tick`. Gives the [reserved](super::Replica::reserve_handle) handle
    /// that the new actor is to get, if there is one.
    fn caused(&mut self, kind: KindId, actor: NetId, tick: u64) -> Option<ActorId>;

    /// A snapshot has moved a loose actor on by so many ticks at once.
    fn jumped(&mut self, actor: ActorId, ticks: u64);

    /// The world is now as the server's was at the end of `tick`.
    fn confirmed(&mut self, tick: u64, world: &World, loose: &LooseActors);
}
