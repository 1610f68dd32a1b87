//! What a save holds of each player. Their greeting is left out, since it may be a password.

use std::time::Duration;

use crate::{
    ids::{Group, Instance, NetId, PlayerId, PlayerKey},
    input::Input,
    limits::{
        MAX_ACCOUNT_BYTES, MAX_GROUPS, MAX_LOCAL_SEATS, MAX_NAME_BYTES, MAX_REASON_BYTES,
        MAX_VIEWPOINTS,
    },
    math::Point3,
    replication::moment::Lag,
    simulation::{incoming::Login, perspective::Viewpoint, referee::Referee},
    stored::error::FileError,
    text::plain_text,
    wire::Wire,
    world::location::{Eye, Location},
};

/// The limits are the format's own, and stay as they are if the library's change.
#[derive(Wire)]
pub(super) struct SavedPlayer {
    pub(super) id: PlayerId,
    name: String,
    key: Option<PlayerKey>,
    account: Option<String>,
    is_admin: bool,
    is_away: bool,
    link_limit: Option<u32>,
    round_trip: Option<Duration>,
    lag_parts: i64,
    kicked: Option<String>,
    #[wire(max_len = 64)]
    groups: Vec<Group>,
    #[wire(max_len = 64)]
    seats: Vec<Option<NetId>>,
    /// Where the view is while nothing else places it.
    eye: (Option<Point3>, Option<Instance>),
    #[wire(max_len = 1024)]
    viewpoints: Vec<SavedViewpoint>,
}

#[derive(Wire)]
enum SavedViewpoint {
    Actor(NetId),
    At(Point3, Option<Instance>),
}

impl SavedPlayer {
    pub(super) fn of<I: Input>(world: &Referee<I>, id: PlayerId) -> Option<Self> {
        let player = world.players.get(id)?;
        let (Eye { at, instance }, viewpoints) = player.outlook.places();
        let viewpoint = |viewpoint: &Viewpoint| match *viewpoint {
            Viewpoint::Actor(actor) => world.net_id(actor).map(SavedViewpoint::Actor),
            Viewpoint::At(Location { at, instance, .. }) => Some(SavedViewpoint::At(at, instance)),
        };
        Some(Self {
            id,
            name: player.login.name.clone(),
            key: player.login.key,
            account: player.login.account.clone(),
            is_admin: player.is_admin,
            is_away: player.is_away,
            link_limit: world.link_limit(id),
            round_trip: world.round_trip(id),
            lag_parts: player.lag.parts(),
            kicked: world.players.kick_of(id).map(String::from),
            groups: player.groups.to_vec(),
            seats: (0..world.rules.local_seats)
                .map(|seat| world.net_id(world.actor_in_seat(id, seat)?))
                .collect(),
            eye: (at, instance),
            viewpoints: viewpoints.iter().filter_map(viewpoint).collect(),
        })
    }

    /// Leaves only what goes along with a player's actors to another login.
    pub(super) fn without_login(self) -> Self {
        Self {
            name: String::new(),
            key: None,
            account: None,
            is_admin: false,
            kicked: None,
            ..self
        }
    }

    pub(super) fn check(&self, local_seats: usize) -> Result<(), FileError> {
        if self.groups.len() > MAX_GROUPS
            || self.viewpoints.len() > MAX_VIEWPOINTS
            || self.seats.len() > MAX_LOCAL_SEATS
        {
            return Err(FileError::Damaged);
        }
        match self.seats.iter().rposition(Option::is_some).filter(|&seat| seat >= local_seats) {
            Some(seat) => Err(FileError::Unreadable(vec![format!(
                "an actor in local seat {seat}, which is gone"
            )])),
            None => Ok(()),
        }
    }

    /// Adds the player to a world that is being loaded.
    pub(super) fn join<I: Input>(&self, world: &mut Referee<I>) {
        let login = Login {
            name: plain_text(&self.name, MAX_NAME_BYTES),
            key: self.key,
            account: self.account.clone().filter(|it| it.len() <= MAX_ACCOUNT_BYTES),
            is_admin: self.is_admin,
            ..Login::default()
        };
        world.players.skip_to(self.id);
        world.players.add(self.id, login.into());
        world.players.set_away(self.id, self.is_away);
        world.players.set_link_limit(self.id, self.link_limit);
        world.players.set_lag(self.id, Lag::of_parts(self.lag_parts));
        if let Some(round_trip) = self.round_trip {
            world.players.set_round_trip(self.id, round_trip);
        }
        if let Some(reason) = &self.kicked {
            world.players.kick(self.id, plain_text(reason, MAX_REASON_BYTES));
        }
        self.give_to(world, self.id, |id| id);
    }

    /// Gives a player the saved one's groups, seats and viewpoints. It has been [checked](Self::check).
    pub(super) fn give_to<I: Input>(
        &self,
        world: &mut Referee<I>,
        player: PlayerId,
        new_id: impl Fn(NetId) -> NetId,
    ) {
        world.players.set_groups(player, self.groups.clone().into());
        for (seat, &id) in self.seats.iter().enumerate() {
            if let Some(actor) = id.and_then(|id| world.resolve(new_id(id))) {
                world.control_seat(player, seat, Some(actor)).expect("the seat has been checked");
            }
        }
        let viewpoint = |viewpoint: &SavedViewpoint| match *viewpoint {
            SavedViewpoint::Actor(id) => world.resolve(new_id(id)).map(Viewpoint::Actor),
            SavedViewpoint::At(at, instance) => Some(Viewpoint::At(Location::new(at, instance))),
        };
        let viewpoints = Vec::from_iter(self.viewpoints.iter().filter_map(viewpoint));
        world.players.set_viewpoints(player, &viewpoints);
        world.players.set_eye(player, Eye { at: self.eye.0, instance: self.eye.1 });
    }
}
