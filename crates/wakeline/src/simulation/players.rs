//! Who is in the game, what each controls and looks at, and what each may do.

use std::{collections::BTreeMap, fmt};

use rustc_hash::FxHashMap;

use super::interact::Side;
use crate::{
    ActorId, Element, Group, Input, NetId, PlayerKey, Point, Referee, Wire, World,
    protocol::{MAX_REASON_BYTES, plain_text},
    rules::{Audience, Circles},
    wire,
};

/// Names a player for as long as the server runs. It is never used again.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(u64);

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Default)]
pub(crate) struct Player {
    pub(crate) name: String,
    pub(crate) greeting: Vec<u8>,
    pub(crate) key: Option<PlayerKey>,
    pub(crate) is_admin: bool,
    pub(crate) is_away: bool,
    pub(crate) group: Option<Group>,
    pub(crate) actor: Option<ActorId>,
    /// Set by the game, until the server has taken it.
    pub(crate) viewpoint: Option<Point>,
    pub(crate) lag: u32,
}

/// The group whose players get an actor's group-only elements.
#[derive(Clone)]
pub(crate) struct Membership(Group);

#[derive(Default)]
pub(crate) struct Players {
    pub(crate) all: BTreeMap<PlayerId, Player>,
    of_actor: FxHashMap<ActorId, PlayerId>,
    last: u64,
    /// Those whose actor, viewpoint or rights may have changed since the server last looked.
    pub(crate) changed: Vec<PlayerId>,
    /// The actors whose group or owner may have changed since the world last settled.
    pub(super) regrouped: Vec<ActorId>,
    pub(crate) kicked: Vec<(PlayerId, String)>,
    /// What each one's actor has spawned in this frame, with the kind of its first element.
    pub(crate) caused: Vec<(PlayerId, usize, NetId)>,
}

impl Players {
    pub(super) fn add(&mut self, player: Player) -> PlayerId {
        self.last += 1;
        self.all.insert(PlayerId(self.last), player);
        self.changed.push(PlayerId(self.last));
        PlayerId(self.last)
    }

    /// Gives the actor that the player controlled.
    pub(super) fn remove(&mut self, player: PlayerId) -> Option<ActorId> {
        self.all.remove(&player)?.actor.inspect(|actor| _ = self.of_actor.remove(actor))
    }

    pub(super) fn circles(&self, world: &World, actor: ActorId) -> Circles {
        Circles {
            group: world.get(actor).map(|Membership(group)| *group),
            player: self.of_actor.get(&actor).copied(),
        }
    }

    pub(super) fn change(&mut self, player: PlayerId) -> Option<&mut Player> {
        self.all.get_mut(&player).inspect(|_| self.changed.push(player))
    }
}

impl Side for Players {
    fn is_server(&self) -> bool {
        true
    }

    fn acts_for(&self, _cause: ActorId) -> bool {
        true
    }

    fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.all.get(&player)?.actor
    }

    fn spawn(&mut self, world: &mut World, cause: ActorId, kind: usize) -> Option<ActorId> {
        let actor = world.spawn_empty();
        let told = self.of_actor.get(&cause).zip(world.net_id(actor));
        self.caused.extend(told.map(|(&player, net_id)| (player, kind, net_id)));
        Some(actor)
    }

    fn lag(&self, actor: ActorId) -> u32 {
        self.of_actor.get(&actor).and_then(|player| self.all.get(player)).map_or(0, |it| it.lag)
    }

    fn is_read_only(&self, _actor: ActorId) -> bool {
        false
    }
}

impl<I: Input> Referee<I> {
    /// Everyone in the game, in the order in which they joined.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.players.all.keys().copied()
    }

    /// The name that a player chose: at most 32 bytes of plain text. It is empty for one who has left.
    pub fn name(&self, player: PlayerId) -> &str {
        self.players.all.get(&player).map_or("", |player| &player.name)
    }

    /// What a player's client gave to [`Client::set_greeting`](crate::Client::set_greeting), if that reads as an `M`.
    pub fn greeting<M: Wire>(&self, player: PlayerId) -> Option<M> {
        wire::from_bytes(&self.players.all.get(&player)?.greeting).ok()
    }

    /// What a player's client gave to [`Client::set_key`](crate::Client::set_key). It is a secret: store only a hash of it.
    pub fn key(&self, player: PlayerId) -> Option<PlayerKey> {
        self.players.all.get(&player)?.key
    }

    /// Whether a player has been silent for 3 seconds. They stay in the game for the server's [`grace`](crate::ServerConfig::grace).
    pub fn is_away(&self, player: PlayerId) -> bool {
        self.players.all.get(&player).is_some_and(|player| player.is_away)
    }

    /// The group that a player is in.
    pub fn player_group(&self, player: PlayerId) -> Option<Group> {
        self.players.all.get(&player)?.group
    }

    /// Puts a player in a group, or in none. With group-only elements in the rules, their view is then sent again.
    pub fn set_player_group(&mut self, player: PlayerId, group: Option<Group>) {
        self.players.change(player).into_iter().for_each(|player| player.group = group);
    }

    /// Names the group whose players get an actor's [group-only](crate::Rules::group_only) elements. With none, nobody does.
    pub fn set_group(&mut self, actor: ActorId, group: Option<Group>) {
        if self.rules.has_secrets(Audience::Group) {
            match group {
                Some(group) => self.world.insert(actor, Membership(group)),
                None => self.world.remove(actor),
            };
            self.players.regrouped.push(actor);
        }
    }

    /// Whether a player may [edit](crate::Client::edit) actors. A host's own player may from the start.
    pub fn is_admin(&self, player: PlayerId) -> bool {
        self.players.all.get(&player).is_some_and(|player| player.is_admin)
    }

    /// Gives or takes that right.
    pub fn set_admin(&mut self, player: PlayerId, is_admin: bool) {
        self.players.change(player).into_iter().for_each(|player| player.is_admin = is_admin);
    }

    /// Ends a player's connection before the next tick. They see `reason`, cut to 300 bytes.
    pub fn kick(&mut self, player: PlayerId, reason: &str) {
        if self.players.kicked.iter().all(|(kicked, _)| *kicked != player) {
            self.players.kicked.push((player, plain_text(reason, MAX_REASON_BYTES)));
        }
    }

    /// The actor that a player controls.
    pub fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.players.all.get(&player)?.actor.filter(|&actor| self.contains(actor))
    }

    /// The player who controls an actor.
    pub fn player_of(&self, actor: ActorId) -> Option<PlayerId> {
        self.players.of_actor.get(&actor).copied().filter(|_| self.contains(actor))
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
        let Some(entry) = self.players.change(player) else { return };
        if let Some(left) = std::mem::replace(&mut entry.actor, actor) {
            self.players.of_actor.remove(&left);
            self.players.regrouped.push(left);
            let mut input = self.input(left);
            input.release();
            self.set_input(left, input);
        }
        self.players.regrouped.extend(actor);
        let ousted = actor.and_then(|actor| self.players.of_actor.insert(actor, player));
        ousted
            .and_then(|ousted| self.players.change(ousted))
            .into_iter()
            .for_each(|it| it.actor = None);
    }

    /// Centres the view of a player who controls no actor with a position, as for a spectator.
    /// Until this is called, such a player's view stays where it last was.
    pub fn view_from(&mut self, player: PlayerId, viewpoint: Point) {
        self.players
            .change(player)
            .into_iter()
            .for_each(|player| player.viewpoint = Some(viewpoint));
    }
}
