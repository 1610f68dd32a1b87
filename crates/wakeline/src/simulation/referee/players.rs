//! The calls by which a game's rules learn about its players, and give them actors, groups and rights.

use super::Referee;
use crate::{
    ids::{Group, PlayerId},
    input::Input,
    limits::{LimitError, MAX_GROUPS, MAX_REASON_BYTES, MAX_VIEWPOINTS},
    math::Point,
    replication::audience::Audience,
    simulation::perspective::Viewpoint,
    text::plain_text,
    world::{ActorId, Element},
};

impl<I: Input> Referee<I> {
    /// Everyone in the game, in the order in which they joined.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.players.ids()
    }

    /// The group that a player is in, or the first of several.
    pub fn player_group(&self, player: PlayerId) -> Option<Group> {
        self.player_groups(player).first().copied()
    }

    /// All the groups that a player is in.
    pub fn player_groups(&self, player: PlayerId) -> &[Group] {
        self.players.get(player).map_or(&[], |player| &player.groups)
    }

    /// Puts a player in one group, or in none. They lose their old groups' secrets, and get the new one's.
    pub fn set_player_group(&mut self, player: PlayerId, group: Option<Group>) {
        self.players.set_groups(player, group.into_iter().collect());
    }

    /// The same for up to 8 groups at once, such as a team and a guild.
    pub fn set_player_groups(
        &mut self,
        player: PlayerId,
        groups: &[Group],
    ) -> Result<(), LimitError> {
        let mut distinct = Vec::new();
        for &group in groups {
            if !distinct.contains(&group) {
                distinct.push(group);
            }
            if distinct.len() > MAX_GROUPS {
                return Err(LimitError::Groups);
            }
        }
        self.players.set_groups(player, distinct.into());
        Ok(())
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

    /// The actor that a player controls, in their first local seat.
    pub fn actor_of(&self, player: PlayerId) -> Option<ActorId> {
        self.actor_in_seat(player, 0)
    }

    /// The actor that a player controls in one of the rules' [local seats](crate::Rules::local_seats).
    #[inline]
    pub fn actor_in_seat(&self, player: PlayerId, seat: usize) -> Option<ActorId> {
        self.players.get(player)?.outlook.seat(seat).filter(|&actor| self.contains(actor))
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
        self.seat(player, 0, actor);
    }

    /// The same for any of the rules' [local seats](crate::Rules::local_seats), which count from 0. The player sees
    /// what the actors of all their seats see.
    pub fn control_seat(
        &mut self,
        player: PlayerId,
        seat: usize,
        actor: Option<ActorId>,
    ) -> Result<(), LimitError> {
        (seat < self.rules.local_seats)
            .then(|| self.seat(player, seat, actor))
            .ok_or(LimitError::Seats)
    }

    /// Gives an actor to a player, or to nobody. Every client that sees the actor knows its [owner](crate::World::owner).
    /// While no player controls it, its owner gets its [owner-only](crate::Rules::owner_only) elements.
    ///
    /// It is destroyed when its owner leaves, unless another player controls it, or a [leave hook](crate::Rules::on_leave)
    /// gives it away.
    ///
    /// # Panics
    /// Unless the rules have [`owning`](crate::Rules::owning).
    #[track_caller]
    pub fn set_owner(&mut self, actor: ActorId, owner: Option<PlayerId>) {
        assert!(
            self.world.has_owning(),
            "this game's actors have no owners: add `owning()` to its rules"
        );
        self.players.set_owner(&mut self.world, actor, owner);
    }

    /// Centres the view of a player who has no viewpoint with a position, as for a spectator. It stays in its instance.
    /// Until this is called, such a player's view stays where it last was.
    pub fn view_from(&mut self, player: PlayerId, viewpoint: Point) {
        self.players.look_from(player, viewpoint);
    }

    /// Has a player see from up to 32 more places, beside the actors that they control, in place of those of the last
    /// call. They get all that is in view of any, and nothing twice.
    pub fn set_viewpoints(
        &mut self,
        player: PlayerId,
        viewpoints: &[Viewpoint],
    ) -> Result<(), LimitError> {
        if viewpoints.len() > MAX_VIEWPOINTS {
            return Err(LimitError::Viewpoints);
        }
        self.players.set_viewpoints(player, viewpoints);
        Ok(())
    }

    /// Whether the rules' [hiding](crate::Rules::hidden) lets a player see an actor now. It does not ask how far apart they are.
    pub fn may_see(&self, player: PlayerId, actor: ActorId) -> bool {
        let locator = &self.rules.locator;
        let is_own = |actor| {
            let outlook = self.players.get(player).into_iter().flat_map(|it| it.outlook.actors());
            let mut carriers = outlook.flat_map(|own| locator.lineage(self, own));
            self.owner(actor) == Some(player) || carriers.any(|it| it == actor)
        };
        let is_seen = |actor| {
            let mut hiders =
                self.rules.hooks.hiders.iter().filter(|it| self.has_element(actor, it.element));
            hiders.all(|hider| is_own(actor) || (hider.sees)(self, player, actor))
        };
        self.contains(actor) && locator.lineage(self, actor).all(is_seen)
    }

    /// About how many ticks in the past a player sees the actors that are [shown late](crate::Rules::shown_late),
    /// counted from the tick in which they act. It is limited as [`Interact::lag_exact`](crate::Interact::lag_exact) is, and is zero if
    /// the rules show nothing late.
    pub fn lag_exact(&self, player: PlayerId) -> f32 {
        let lag = self.players.get(player).map(|player| player.lag).unwrap_or_default();
        lag.ticks().min(self.rules.timing.rewind_ticks() as f32)
    }

    pub(in crate::simulation) fn release_seats(&mut self, player: PlayerId) {
        for seat in 0..self.rules.local_seats {
            self.seat(player, seat, None);
        }
    }

    /// The actors that a player controls or owns, and that no other player does, oldest first.
    pub(in crate::simulation) fn actors_only_of(&self, player: PlayerId) -> Vec<ActorId> {
        let controlled =
            (0..self.rules.local_seats).filter_map(|seat| self.actor_in_seat(player, seat));
        let is_theirs = |&actor: &ActorId| {
            [self.player_of(actor), self.owner(actor)].iter().flatten().all(|&it| it == player)
        };
        let mut actors = Vec::from_iter(controlled.chain(self.owned_by(player)).filter(is_theirs));
        actors.sort_unstable_by_key(|&actor| self.net_id(actor));
        actors.dedup();
        actors
    }

    /// Destroys what is the player's alone.
    pub(in crate::simulation) fn remove_player(&mut self, player: PlayerId) {
        let controlled =
            (0..self.rules.local_seats).filter_map(|seat| self.actor_in_seat(player, seat));
        let actors: Vec<_> = controlled.chain(self.owned_by(player)).collect();
        for actor in actors {
            let is_anothers = |other: Option<PlayerId>| other.is_some_and(|other| other != player);
            if is_anothers(self.player_of(actor)) {
                self.set_owner(actor, None);
            } else if !is_anothers(self.owner(actor)) {
                self.destroy(actor);
            }
        }
        self.release_seats(player);
        self.players.remove(player);
    }

    fn seat(&mut self, player: PlayerId, seat: usize, actor: Option<ActorId>) {
        let actor = actor.filter(|&actor| self.world.contains(actor));
        if let Some(left) = self.players.control(player, seat, actor) {
            let mut input = self.input(left);
            input.release();
            self.set_input(left, input);
        }
    }
}
