//! The one record of who is in the game: what each player controls, which group they are in, and where they look from.

use std::{collections::BTreeSet, mem, num::NonZeroU32};

use rustc_hash::FxHashMap;

use super::{incoming::Login, interact::Side, output::Caused, roster::Roster};
use crate::{
    ids::{Group, KindId, PlayerId},
    math::Point,
    replication::{audience::Clearances, cause::Maker, locator::Locator, moment::Lag},
    world::{ActorId, World},
};

/// The server reads this for every player in every frame, so what it does not need then is boxed.
pub(super) struct Player {
    pub(super) login: Box<Login>,
    pub(super) is_admin: bool,
    pub(super) is_away: bool,
    pub(super) link_limit: Option<NonZeroU32>,
    pub(super) group: Option<Group>,
    /// It may have been destroyed since.
    pub(super) actor: Option<ActorId>,
    /// Where the controlled actor last was, or where the game has put the view since.
    viewpoint: Option<Point>,
    lag: Lag,
}

/// What a player's view depends on.
#[derive(Clone, Copy)]
pub(crate) struct Perspective {
    pub(crate) actor: Option<ActorId>,
    pub(crate) is_admin: bool,
    pub(crate) viewpoint: Option<Point>,
}

/// The group whose players get an actor's group-only elements.
#[derive(Clone)]
pub(crate) struct Membership(Group);

pub(super) struct Players {
    all: Roster<Player>,
    /// Ids rise, so this is the order in which they joined.
    order: BTreeSet<PlayerId>,
    /// The reverse of each player's `actor`.
    of_actor: FxHashMap<ActorId, PlayerId>,
    next: PlayerId,
    /// The players whose actor, group, viewpoint or rights may have changed since the last flush.
    changed: Vec<PlayerId>,
    /// The actors whose group or controller may have changed since the world's changes were last flushed.
    regrouped: Vec<ActorId>,
    kicked: Vec<(PlayerId, String)>,
    caused: Vec<Caused>,
    /// The lag of each press in this tick, which stands in for its player's.
    press_lags: FxHashMap<PlayerId, Lag>,
}

impl Players {
    pub(super) fn new() -> Self {
        Self {
            all: Roster::new(),
            order: BTreeSet::new(),
            of_actor: FxHashMap::default(),
            next: PlayerId::FIRST,
            changed: Vec::new(),
            regrouped: Vec::new(),
            kicked: Vec::new(),
            caused: Vec::new(),
            press_lags: FxHashMap::default(),
        }
    }

    pub(super) fn next_id(&self) -> PlayerId {
        self.next
    }

    pub(super) fn ids(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.order.iter().copied()
    }

    #[inline]
    pub(super) fn get(&self, player: PlayerId) -> Option<&Player> {
        self.all.get(player)
    }

    #[inline]
    pub(super) fn controller_of(&self, actor: ActorId) -> Option<PlayerId> {
        self.of_actor.get(&actor).copied()
    }

    pub(super) fn add(&mut self, id: PlayerId, login: Box<Login>) {
        assert_eq!(id, self.next, "players join in the order of their ids");
        self.next = id.next();
        let is_admin = login.is_admin;
        let player = Player {
            login,
            is_admin,
            is_away: false,
            link_limit: None,
            group: None,
            actor: None,
            viewpoint: None,
            lag: Lag::default(),
        };
        self.all.insert(id, player);
        self.order.insert(id);
        self.changed.push(id);
    }

    /// The player keeps their actor, group and viewpoint.
    pub(super) fn hand_over(&mut self, id: PlayerId, login: Box<Login>) {
        // The new client has guessed none of them, and numbers its own commands from zero.
        self.caused.retain(|caused| caused.player != id);
        if let Some(player) = self.change(id) {
            *player = Player {
                is_admin: login.is_admin,
                login,
                is_away: false,
                link_limit: None,
                lag: Lag::default(),
                ..*player
            };
        }
    }

    /// Gives the actor that the player controlled.
    pub(super) fn remove(&mut self, id: PlayerId) -> Option<ActorId> {
        self.order.remove(&id);
        let actor = self.all.remove(id)?.actor?;
        self.of_actor.remove(&actor);
        Some(actor)
    }

    /// Gives a player an actor, which whoever controlled it loses. Returns the actor that the player had.
    pub(super) fn control(&mut self, id: PlayerId, actor: Option<ActorId>) -> Option<ActorId> {
        let left = mem::replace(&mut self.change(id)?.actor, actor);
        if let Some(left) = left {
            self.of_actor.remove(&left);
            self.regrouped.push(left);
        }
        if let Some(actor) = actor {
            self.regrouped.push(actor);
            if let Some(ousted) = self.of_actor.insert(actor, id) {
                self.change(ousted).expect("a controller is in the game").actor = None;
            }
        }
        left
    }

    pub(super) fn set_group(&mut self, id: PlayerId, group: Option<Group>) {
        if let Some(player) = self.change(id) {
            player.group = group;
        }
    }

    pub(super) fn set_admin(&mut self, id: PlayerId, is_admin: bool) {
        if let Some(player) = self.change(id) {
            player.is_admin = is_admin;
        }
    }

    pub(super) fn set_viewpoint(&mut self, id: PlayerId, viewpoint: Option<Point>) {
        if let Some(player) = self.change(id) {
            player.viewpoint = viewpoint;
        }
    }

    pub(super) fn set_away(&mut self, id: PlayerId, is_away: bool) {
        if let Some(player) = self.all.get_mut(id) {
            player.is_away = is_away;
        }
    }

    pub(super) fn set_link_limit(&mut self, id: PlayerId, limit: Option<u32>) {
        if let Some(player) = self.all.get_mut(id) {
            player.link_limit = limit.and_then(NonZeroU32::new);
        }
    }

    pub(super) fn set_lag(&mut self, id: PlayerId, lag: Lag) {
        if let Some(player) = self.all.get_mut(id) {
            player.lag = lag;
        }
    }

    pub(super) fn set_press_lag(&mut self, id: PlayerId, lag: Lag) {
        self.press_lags.insert(id, lag);
    }

    pub(super) fn end_tick(&mut self) {
        self.press_lags.clear();
    }

    /// The players whose viewpoints are near a point, in the order in which they joined.
    pub(super) fn within(
        &self,
        at: Point,
        distance: f32,
        locator: &Locator,
        world: &World,
    ) -> Vec<PlayerId> {
        let is_near = |player: &Player| {
            let position = player.actor.and_then(|actor| locator.position(world, actor));
            position.or(player.viewpoint).is_some_and(|viewpoint| {
                let [x, y] = locator.offset(at, viewpoint);
                x * x + y * y <= distance * distance.abs()
            })
        };
        let mut near: Vec<_> =
            self.all.iter().filter(|(_, it)| is_near(it)).map(|(id, _)| id).collect();
        near.sort_unstable();
        near
    }

    /// Moves a player's viewpoint to their actor, if that has a position. The viewpoint outlasts the actor.
    #[inline]
    pub(super) fn follow(&mut self, id: PlayerId, locator: &Locator, world: &World) -> Perspective {
        let player = self.all.visit(id).expect("only a player who is in the game has a view");
        if let Some(position) = player.actor.and_then(|actor| locator.position(world, actor)) {
            player.viewpoint = Some(position);
        }
        Perspective { actor: player.actor, is_admin: player.is_admin, viewpoint: player.viewpoint }
    }

    pub(super) fn set_actor_group(
        &mut self,
        world: &mut World,
        actor: ActorId,
        group: Option<Group>,
    ) {
        match group {
            Some(group) => world.insert(actor, Membership(group)),
            None => world.remove(actor),
        };
        self.regrouped.push(actor);
    }

    /// The clearances that give an actor's secrets.
    pub(super) fn clearances(&self, world: &World, actor: ActorId) -> Clearances {
        Clearances {
            group: world.get(actor).map(|Membership(group)| *group),
            player: self.controller_of(actor),
        }
    }

    /// The first reason counts.
    pub(super) fn kick(&mut self, id: PlayerId, reason: String) {
        if self.kicked.iter().all(|(kicked, _)| *kicked != id) {
            self.kicked.push((id, reason));
        }
    }

    pub(super) fn take_kicked(&mut self) -> Vec<(PlayerId, String)> {
        mem::take(&mut self.kicked)
    }

    pub(super) fn take_changed(&mut self) -> impl Iterator<Item = PlayerId> {
        self.changed.drain(..)
    }

    pub(super) fn take_regrouped(&mut self) -> Vec<ActorId> {
        mem::take(&mut self.regrouped)
    }

    pub(super) fn take_caused(&mut self) -> impl Iterator<Item = Caused> {
        self.caused.drain(..)
    }

    fn change(&mut self, id: PlayerId) -> Option<&mut Player> {
        let player = self.all.get_mut(id)?;
        self.changed.push(id);
        Some(player)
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
        self.get(player)?.actor
    }

    fn spawn(
        &mut self,
        world: &mut World,
        cause: ActorId,
        kind: KindId,
        Maker { origin, giver, .. }: Maker,
        tick: u64,
    ) -> Option<ActorId> {
        let actor = world.spawn_empty();
        if let Some(player) =
            self.controller_of(cause).filter(|&it| giver.is_none_or(|giver| giver == it))
        {
            let actor = world.net_id(actor).expect("it was just spawned");
            self.caused.push(Caused { player, kind, actor, origin, tick });
        }
        Some(actor)
    }

    fn lag(&self, actor: ActorId) -> Lag {
        let Some(player) = self.controller_of(actor) else { return Lag::default() };
        let usual = self.all.get(player).expect("a controller is in the game").lag;
        self.press_lags.get(&player).copied().unwrap_or(usual)
    }

    fn is_read_only(&self, _actor: ActorId) -> bool {
        false
    }
}
