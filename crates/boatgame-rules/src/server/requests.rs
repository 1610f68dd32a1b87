//! What a client may ask of the server beside steering, such as to spectate or to add a player, and who may ask it.

use glam::Vec3;
use wakeline::{ActorId, NetId, PlayerId, Point, Referee, Wire, World, plain_text};

use crate::{
    actors::{
        boarding::own_boat, boat::Boat, captain::Captain, controls::Controls, tag::Tag,
        walker::Walker,
    },
    land::spot::Spot,
    server::{
        ashore,
        bots::sailor::Sailor,
        harbour,
        login::{self, NO_SPECTATORS},
        notices,
        setup::Setup,
        spawn,
    },
};

/// No more can be added once the world has this many players.
const MAX_PLAYER_ACTORS: usize = 1024;
/// Twice the largest, which has a name.
pub(crate) const MAX_REQUEST_BYTES: usize = 256;
/// So many fit a message.
const MAX_ROSTER: usize = 300;

/// A player to add. They come on foot, with a boat in the nearest water.
#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Newcomer {
    /// Shown overhead.
    #[wire(max_len = 32)]
    pub name: String,
    /// Where their feet are.
    pub at: Spot,
    /// Which way they look.
    pub look: Vec3,
    /// Which way is up for them.
    pub up: Vec3,
    /// How fast they run, in metres a second.
    pub speed: f32,
    /// Whether the one who asks then controls them.
    pub is_local: bool,
}

/// What a client asks for.
#[derive(Wire, Clone, Debug, PartialEq)]
pub enum Request {
    /// A spectator's camera is here.
    LookFrom(Point),
    /// One who controls nothing wants a boat.
    Sail,
    /// An admin adds a player.
    Add(Newcomer),
    /// An admin removes a player or a bot.
    Remove(NetId),
    /// An admin takes control of a player or a bot, or with none becomes a spectator.
    Bind(Option<NetId>),
    /// An admin asks for a [`Roster`].
    Roster,
}

/// The players and then the bots, wherever they are: the oldest 300, each with its name.
#[derive(Wire, Clone, Debug, Default, PartialEq)]
pub struct Roster(pub Vec<(NetId, String)>);

impl Roster {
    /// The roster of the players and bots in a world.
    pub fn of(world: &World) -> Self {
        let mut sailors: Vec<_> = world.with_any(Tag::PLAYER | Tag::BOT).collect();
        sailors.sort_by_key(|&actor| (world.has_any(actor, Tag::BOT), world.net_id(actor)));
        let entry = |actor| Some((world.net_id(actor)?, world.get::<Captain>(actor)?.name.clone()));
        Self(sailors.into_iter().filter_map(entry).take(MAX_ROSTER).collect())
    }
}

pub(crate) fn answer(world: &mut Referee<Controls>, player: PlayerId, request: Request) {
    if let Err(reason) = grant(world, player, request) {
        notices::refuse(world, player, reason);
    }
}

fn grant(
    world: &mut Referee<Controls>,
    player: PlayerId,
    request: Request,
) -> Result<(), &'static str> {
    let is_admin = world.is_admin(player);
    match request {
        Request::LookFrom(point) if is_admin || world.resource::<Setup>().allows_spectators => {
            world.view_from(player, point)
        }
        Request::LookFrom(_) => return Err(NO_SPECTATORS),
        Request::Sail if world.actor_of(player).is_some() => return Err("you are already playing"),
        Request::Sail if !is_admin => harbour::launch_player(world, player),
        _ if !is_admin => return Err("only the host or an admin may change the world"),
        Request::Sail | Request::Add(_)
            if world.with_all(Tag::PLAYER).count() >= MAX_PLAYER_ACTORS =>
        {
            return Err("the world already has 1,024 players");
        }
        Request::Sail => harbour::launch_player(world, player),
        Request::Add(newcomer) => add(world, player, newcomer),
        Request::Remove(net_id) => login::remove_actor(world, sailor(world, net_id)?),
        Request::Roster => {
            let roster = Roster::of(world);
            world.send_to(player, &roster).or(Err("the server is too busy to list its players"))?;
        }
        Request::Bind(None) => world.control(player, None),
        Request::Bind(Some(net_id)) => {
            let actor = sailor(world, net_id)?;
            if let Some(boat) = own_boat(world, actor) {
                world.remove::<Sailor>(boat);
                world.set_owner(boat, Some(player));
            }
            world.untag(actor, Tag::BOT);
            world.tag(actor, Tag::PLAYER);
            world.control(player, Some(actor));
        }
    }
    Ok(())
}

fn sailor(world: &Referee<Controls>, net_id: NetId) -> Result<ActorId, &'static str> {
    let actor = world.resolve(net_id).filter(|&actor| world.has_any(actor, Tag::PLAYER | Tag::BOT));
    actor.ok_or("that player is gone, or has just stepped on or off a boat")
}

fn add(world: &mut Referee<Controls>, asker: PlayerId, newcomer: Newcomer) {
    let Newcomer { name, at, look, up, speed, is_local } = newcomer;
    let mut walker = Walker { at, up: up.normalize_or(Vec3::Z), speed, ..Walker::default() };
    walker.look_along(look.normalize_or(Vec3::X));
    let mut name = plain_text(&name, 32);
    if name.is_empty() {
        name = "Sailor".into();
    }
    let boat = Boat {
        at: spawn::free_water(world, at.point, f32::MIN),
        heading: walker.yaw,
        ..Boat::default()
    };
    let boat = spawn::launch(world, boat, name, Tag::PLAYER);
    let walker = ashore::put_ashore(world, boat, walker);
    if is_local {
        world.set_owner(boat, Some(asker));
        world.control(asker, walker);
    }
}
