//! What the replica reports as it applies a frame. It knows nothing of who listens, so the same replica serves a
//! client that draws, one that does not, and the auditor.

use super::loose::LooseActors;
use crate::{
    client::actor_event::ActorEvent,
    ids::NetId,
    protocol::{counter::Low, frame::ops::Spawn},
    replication::message::Effect,
    world::{ActorId, World},
};

pub(in crate::client) trait Sink {
    fn actor_event(&mut self, event: ActorEvent);

    /// An effect of a confirmed tick.
    fn effect(&mut self, effect: Effect, tick: u64);

    /// The server applied the change of input with this number in `tick`.
    fn pressed(&mut self, number: Low<12>, tick: u64);

    /// The controlled actor has spawned these in the frame that ends with `tick`. Gives the
    /// [reserved](super::Replica::reserve_handle) handles that any of them are to get.
    fn caused(&mut self, spawns: &[Spawn], tick: u64) -> Vec<(NetId, ActorId)>;

    /// A snapshot has moved a loose actor on by so many ticks at once. For its first, that is not known.
    fn jumped(&mut self, actor: ActorId, ticks: Option<u64>);

    /// The world is now as the server's was at the end of `tick`.
    fn confirmed(&mut self, tick: u64, world: &World, loose: &LooseActors);
}
