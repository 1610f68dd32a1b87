//! The calls by which a game's rules learn about its players, and give them actors, groups and rights.

use super::Referee;
use crate::{
    ids::{Group, PlayerId, PlayerKey},
    input::Input,
    limits::MAX_REASON_BYTES,
    math::Point,
    replication::audience::Audience,
    text::plain_text,
    wire::{self, Wire},
    world::{ActorId, Element},
};

impl<I: Input> Referee<I> {
    /// Everyone in the game, in the order in which they joined.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.players.ids()
    }

    /// The name that a player chose: at most 32 bytes of plain text. It is empty for one who has left.
    pub fn name(&self, player: PlayerId) -> &str {
        self.players.get(player).map_or("", |player| &player.login.name)
    }

    /// What a player's client gave to [`Client::set_greeting`](crate::Client::set_greeting), if that reads as an `M`.
    pub fn greeting<M: Wire>(&self, player: PlayerId) -> Option<M> {
        wire::from_bytes(&self.players.get(player)?.login.greeting).ok()
    }

    /// What a player's client gave to [`Client::set_key`](crate::Client::set_key). It is a secret: store only a hash of it.
    pub fn key(&self, player: PlayerId) -> Option<PlayerKey> {
        self.players.get(player)?.login.key
    }

    /// Whether a player has been silent for 3 seconds. They stay in the game for the server's [`grace`](crate::ServerConfig::grace).
    pub fn is_away(&self, player: PlayerId) -> bool {
        self.players.get(player).is_some_and(|player| player.is_away)
    }

    /// About how many bytes a second a player is sent, with all headers, if their link cannot carry more. It gives
    /// nothing while the link keeps up. The player's client reports it, so a cheat can claim any.
    pub fn link_limit(&self, player: PlayerId) -> Option<u32> {
        Some(self.players.get(player)?.link_limit?.get())
    }

    /// The group that a player is in.
    pub fn player_group(&self, player: PlayerId) -> Option<Group> {
        self.players.get(player)?.group
    }

    /// Puts a player in a group, or in none. They lose the old group's secrets, and get the new one's.
    pub fn set_player_group(&mut self, player: PlayerId, group: Option<Group>) {
        self.players.set_group(player, group);
    }

    /// Names the group whose players get an actor's [group-only](crate::Rules::group_only) elements. With none, nobody does.
    pub fn set_group(&mut self, actor: ActorId, group: Option<Group>) {
        if self.rules.kinds.has_secrets(Audience::Group) {
            self.players.set_actor_group(&mut self.world, actor, group);
        }
    }

    /// Whether a player may [edit](crate::Client::edit) actors. A host's own player may from the start.
    pub fn is_admin(&self, player: PlayerId) -> bool {
        self.players.get(player).is_some_and(|player| player.is_admin)
    }

    /// Gives or takes that right.
    pub fn set_admin(&mut self, player: PlayerId, is_admin: bool) {
        self.players.set_admin(player, is_admin);
    }

    /// Puts a player out of the game before the next tick. They get the messages that were sent to them, and then
    /// see `reason`, cut to 300 bytes.
    pub fn kick(&mut self, player: PlayerId, reason: &str) {
        self.players.kick(player, plain_text(reason, MAX_REASON_BYTES));
    }

    /// The actor that a player controls.
    pub fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.players.get(player)?.actor.filter(|&actor| self.contains(actor))
    }

    /// The player who controls an actor.
    pub fn player_of(&self, actor: ActorId) -> Option<PlayerId> {
        self.players.controller_of(actor).filter(|_| self.contains(actor))
    }

    /// Creates an actor, and gives `player` control of it.
    #[track_caller]
    pub fn spawn_for<T: Element>(&mut self, player: PlayerId, element: T) -> ActorId {
        let actor = self.spawn(element);
        self.control(player, Some(actor));
        actor
    }

    /// Sends a player's input to `actor`, and has the player's view follow it. Whoever controlled
    /// it loses it, and the player's last actor has its input released.
    pub fn control(&mut self, player: PlayerId, actor: Option<ActorId>) {
        let actor = actor.filter(|&actor| self.world.contains(actor));
        if let Some(left) = self.players.control(player, actor) {
            let mut input = self.input(left);
            input.release();
            self.set_input(left, input);
        }
    }

    /// Centres the view of a player who controls no actor with a position, as for a spectator.
    /// Until this is called, such a player's view stays where it last was.
    pub fn view_from(&mut self, player: PlayerId, viewpoint: Point) {
        self.players.set_viewpoint(player, Some(viewpoint));
    }
}
