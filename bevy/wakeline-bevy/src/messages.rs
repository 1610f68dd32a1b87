//! The Bevy messages by which an app's systems learn what has happened in the game, such as an actor's coming into view.

use bevy_ecs::prelude::*;
use wakeline::{ActorId, Reason, ServerEvent};

/// An actor has an entity, which already has its mirrors.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Came {
    /// The new entity.
    pub entity: Entity,
    /// What it mirrors.
    pub actor: ActorId,
    /// Why it came.
    pub reason: Reason,
}

/// An actor is gone. Its entity keeps its last mirrors for this frame, and is then despawned with its children.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Went {
    /// The entity.
    pub entity: Entity,
    /// What it mirrored.
    pub actor: ActorId,
    /// Why it went.
    pub reason: Reason,
}

/// The game has ended, or could not be joined, and has been removed from the app. Insert another to play again.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct Ended {
    /// It displays as a sentence for the player.
    pub error: wakeline_net::Error,
}

/// A message or an effect, of a type that the plugin was told to [`relay`](crate::WakelinePlugin::relay).
#[derive(Message, Clone, Debug)]
pub struct Received<M: Send + Sync + 'static>(pub M);

/// An event of the app's own server, such as a player's joining.
#[derive(Message, Clone, Debug)]
pub struct FromServer(pub ServerEvent);
