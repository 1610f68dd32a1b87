//! The one record of who is in the game: what each player controls, which groups they are in, and where they look from.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    num::NonZeroU32,
    time::Duration,
};

use rustc_hash::FxHashMap;

use super::{
    incoming::{Identity, Login},
    interact::Side,
    output::Caused,
    perspective::{Outlook, Perspective, Viewpoint},
    roster::Roster,
};
use crate::{
    ids::{Group, KindId, PlayerId},
    limits::MAX_LOCAL_SEATS,
    math::Point,
    replication::{audience::Clearances, cause::Maker, moment::Lag},
    wire::Wire,
    world::{
        ActorId, World,
        location::{Eye, Location},
        locator::Locator,
        owner::OwnedBy,
    },
};

/// The server reads this for every player in every frame, so what it does not need then is boxed.
pub(super) struct Player {
    pub(super) login: Box<Login>,
    pub(super) is_admin: bool,
    pub(super) is_away: bool,
    pub(super) link_limit: Option<NonZeroU32>,
    /// In microseconds.
    pub(super) round_trip: Option<NonZeroU32>,
    pub(super) groups: Box<[Group]>,
    pub(super) outlook: Outlook,
    pub(super) lag: Lag,
}

/// The group whose players get an actor's group-only elements.
#[derive(Wire, Clone)]
pub(crate) struct Membership(Group);

pub(super) struct Players {
    all: Roster<Player>,
    /// Ids rise, so this is the order in which they joined.
    order: BTreeSet<PlayerId>,
    /// The reverse of each player's local seats.
    of_actor: FxHashMap<ActorId, PlayerId>,
    /// Not hashed, because clients choose the keys.
    of_identity: BTreeMap<Identity, PlayerId>,
    next: PlayerId,
    /// Rises whenever a name or a local seat may have changed.
    revision: u64,
    /// The players whose actors, groups, viewpoints or rights may have changed since the last flush.
    changed: Vec<PlayerId>,
    /// The actors whose group, controller or owner may have changed since the world's changes were last flushed.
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
            of_identity: BTreeMap::new(),
            next: PlayerId::FIRST,
            revision: 0,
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

    /// Passes over the ids of players who had left a world before it was saved.
    pub(super) fn skip_to(&mut self, next: PlayerId) {
        self.next = self.next.max(next);
    }

    pub(super) fn revision(&self) -> u64 {
        self.revision
    }

    /// The player whom a login would take over.
    pub(super) fn known_as(&self, login: &Login) -> Option<PlayerId> {
        self.of_identity.get(&login.identity()?).copied()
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
        self.revision += 1;
        self.of_identity.extend(login.identity().map(|identity| (identity, id)));
        let is_admin = login.is_admin;
        let player = Player {
            login,
            is_admin,
            is_away: false,
            link_limit: None,
            round_trip: None,
            groups: Box::default(),
            outlook: Outlook::default(),
            lag: Lag::default(),
        };
        self.all.insert(id, player);
        self.order.insert(id);
        self.changed.push(id);
    }

    /// The player keeps their actors, groups and viewpoints.
    pub(super) fn hand_over(&mut self, id: PlayerId, login: Box<Login>) {
        // The new client has guessed none of them, and numbers its own commands from zero.
        self.caused.retain(|caused| caused.player != id);
        if let Some(player) = self.change(id) {
            player.is_admin = login.is_admin;
            player.login = login;
            player.is_away = false;
            player.link_limit = None;
            player.round_trip = None;
            player.lag = Lag::default();
        }
    }

    /// For a player who controls nothing.
    pub(super) fn remove(&mut self, id: PlayerId) {
        self.order.remove(&id);
        self.revision += 1;
        if let Some(identity) = self.all.remove(id).and_then(|player| player.login.identity()) {
            self.of_identity.remove(&identity);
        }
    }

    /// Puts an actor in one of a player's local seats, and takes it out of any other. Returns the actor that was there.
    pub(super) fn control(
        &mut self,
        id: PlayerId,
        seat: usize,
        actor: Option<ActorId>,
    ) -> Option<ActorId> {
        let left = self.change(id)?.outlook.seat(seat);
        if let Some(left) = left {
            self.of_actor.remove(&left);
            self.regrouped.push(left);
        }
        if let Some(actor) = actor {
            self.regrouped.push(actor);
            if let Some(ousted) = self.of_actor.insert(actor, id) {
                let outlook =
                    &mut self.change(ousted).expect("a controller is in the game").outlook;
                let seat = (0..MAX_LOCAL_SEATS).find(|&seat| outlook.seat(seat) == Some(actor));
                *outlook.seat_mut(seat.expect("a controlled actor has a local seat")) = None;
            }
        }
        if left != actor {
            *self.all.get_mut(id)?.outlook.seat_mut(seat) = actor;
        }
        left
    }

    pub(super) fn set_owner(&mut self, world: &mut World, actor: ActorId, owner: Option<PlayerId>) {
        match owner.filter(|&owner| self.get(owner).is_some()) {
            Some(owner) => world.insert(actor, OwnedBy(owner)),
            None => world.remove(actor),
        };
        self.regrouped.push(actor);
    }

    pub(super) fn set_groups(&mut self, id: PlayerId, groups: Box<[Group]>) {
        if let Some(player) = self.change(id) {
            player.groups = groups;
        }
    }

    pub(super) fn set_admin(&mut self, id: PlayerId, is_admin: bool) {
        if let Some(player) = self.change(id) {
            player.is_admin = is_admin;
        }
    }

    pub(super) fn look_from(&mut self, id: PlayerId, at: Point) {
        if let Some(player) = self.change(id) {
            player.outlook.look_from(at);
        }
    }

    pub(super) fn set_viewpoints(&mut self, id: PlayerId, viewpoints: &[Viewpoint]) {
        if let Some(player) = self.all.get_mut(id) {
            player.outlook.set_viewpoints(viewpoints);
        }
    }

    /// For a player who controls nothing.
    pub(super) fn forget_viewpoints(&mut self, id: PlayerId) {
        if let Some(player) = self.change(id) {
            player.outlook = Outlook::default();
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

    pub(super) fn set_round_trip(&mut self, id: PlayerId, round_trip: Duration) {
        if let Some(player) = self.all.get_mut(id) {
            player.round_trip =
                NonZeroU32::new(round_trip.as_micros().clamp(1, u32::MAX.into()) as u32);
        }
    }

    pub(super) fn set_eye(&mut self, id: PlayerId, eye: Eye) {
        if let Some(player) = self.change(id) {
            player.outlook.set_eye(eye);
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

    /// The players who have a viewpoint near a place, in the order in which they joined.
    pub(super) fn within(
        &self,
        place: Location,
        distance: f32,
        locator: &Locator,
        world: &World,
    ) -> Vec<PlayerId> {
        let is_near = |player: &Player| player.outlook.is_near(place, distance, locator, world);
        let mut near: Vec<_> =
            self.all.iter().filter(|(_, it)| is_near(it)).map(|(id, _)| id).collect();
        near.sort_unstable();
        near
    }

    /// Moves a player's viewpoints to where their actors are, and gives the place of the player's [perspective](Self::perspective).
    #[inline]
    pub(super) fn follow(&mut self, id: PlayerId, locator: &Locator, world: &World) -> usize {
        let place = self.all.visit(id).expect("only a player who is in the game has a view");
        self.all.at_mut(place).outlook.follow(locator, world);
        place
    }

    #[inline]
    pub(super) fn perspective(&self, place: usize) -> Perspective<'_> {
        let Player { is_admin, outlook, .. } = self.all.at(place);
        Perspective { is_admin: *is_admin, outlook }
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

    /// Notes that these actors have come from a file, with their groups and owners.
    pub(super) fn regroup(&mut self, world: &World, actors: &[ActorId]) {
        let has_clearance = |&&actor: &&ActorId| {
            world.get::<Membership>(actor).is_some() || world.owner(actor).is_some()
        };
        self.regrouped.extend(actors.iter().filter(has_clearance));
    }

    /// The clearances that give an actor's secrets.
    pub(super) fn clearances(&self, world: &World, actor: ActorId) -> Clearances {
        Clearances {
            group: world.get(actor).map(|Membership(group)| *group),
            player: self.keeper_of_secrets(world, actor),
        }
    }

    /// Whoever controls an actor must have its secrets in order to predict it, so its owner does without them meanwhile.
    pub(super) fn keeper_of_secrets(&self, world: &World, actor: ActorId) -> Option<PlayerId> {
        self.controller_of(actor).or_else(|| world.owner(actor))
    }

    /// The first reason counts.
    pub(super) fn kick(&mut self, id: PlayerId, reason: String) {
        if self.kicked.iter().all(|(kicked, _)| *kicked != id) {
            self.kicked.push((id, reason));
        }
    }

    pub(super) fn kick_of(&self, id: PlayerId) -> Option<&str> {
        self.kicked.iter().find(|(kicked, _)| *kicked == id).map(|(_, reason)| reason.as_str())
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
        self.revision += 1;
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
        self.get(player)?.outlook.seat(0)
    }

    fn player_of(&self, actor: ActorId) -> Option<PlayerId> {
        self.controller_of(actor)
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
