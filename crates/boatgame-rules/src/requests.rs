//! What a client may ask of the server beside steering, and who may ask it.

use glam::Vec3;
use subtle::ConstantTimeEq;
use wakeline::{ActorId, Applicant, NetId, PlayerId, Point, Referee, Wire, World, plain_text};

use crate::{Boat, Captain, Controls, Pilot, Setup, Spot, Tag, Walker, crew, harbour, talk};

/// No more can be added once the world has this many players.
const MAX_PLAYER_ACTORS: usize = 1024;
/// So many fit a message.
const MAX_ROSTER: usize = 300;
const NO_SPECTATORS: &str = "this server does not allow spectators";

/// How a client wants to join.
#[derive(Wire, Clone, Default)]
pub struct Greeting {
    /// With a free camera, and no boat.
    pub spectates: bool,
    /// The server's [`Setup::admin_key`], to be an admin.
    #[wire(max_len = Greeting::MAX_KEY_BYTES)]
    pub admin_key: Option<String>,
    /// The server's [`Setup::password`].
    #[wire(max_len = Greeting::MAX_KEY_BYTES)]
    pub password: Option<String>,
}

impl Greeting {
    /// The longest admin key or password.
    pub const MAX_KEY_BYTES: usize = 64;
    /// The refusals that the right password would have spared.
    pub const PASSWORD_REFUSALS: [&str; 2] =
        ["this server needs a password", "that is not this server's password"];
}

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
    /// Those that a world has.
    pub fn of(world: &World) -> Self {
        let mut sailors: Vec<_> = world.with_any(Tag::PLAYER | Tag::BOT).collect();
        sailors.sort_by_key(|&actor| (world.has_any(actor, Tag::BOT), world.net_id(actor)));
        let entry = |actor| Some((world.net_id(actor)?, world.get::<Captain>(actor)?.name.clone()));
        Self(sailors.into_iter().filter_map(entry).take(MAX_ROSTER).collect())
    }
}

/// Why a request was refused.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Notice(#[wire(max_len = 100)] pub String);

pub(crate) fn admit(setup: &Setup, applicant: &Applicant) -> Result<(), String> {
    let Greeting { spectates, admin_key, password } = applicant.greeting().unwrap_or_default();
    let is_right = |given: &Option<String>, secret: &Option<String>| {
        given
            .as_ref()
            .zip(secret.as_ref())
            .is_some_and(|(given, secret)| given.as_bytes().ct_eq(secret.as_bytes()).into())
    };
    let refusal = match admin_key {
        Some(_) if !is_right(&admin_key, &setup.admin_key) => "that is not this server's admin key",
        Some(_) => return Ok(()),
        None if applicant.is_admin() => return Ok(()),
        None if setup.password.is_some() && !is_right(&password, &setup.password) => {
            Greeting::PASSWORD_REFUSALS[usize::from(password.is_some())]
        }
        None if spectates && !setup.allows_spectators => NO_SPECTATORS,
        None => return Ok(setup.archive.admit(applicant)?),
    };
    Err(refusal.into())
}

/// A player who logs in again keeps their boat, unless they now want to spectate.
pub(crate) fn welcome(world: &mut Referee<Controls>, setup: &Setup, player: PlayerId) {
    setup.archive.warning().inspect(|warning| talk::tell(world, player, warning));
    let Greeting { spectates, admin_key, .. } = world.greeting(player).unwrap_or_default();
    if admin_key.is_some() {
        world.set_admin(player, true);
    }
    match world.actor_of(player) {
        actor if spectates => {
            actor.into_iter().for_each(|actor| crew::remove(world, actor));
            world.view_from(player, harbour::roads(world.seed(), setup.start));
        }
        Some(actor) => crew::rename(world, actor, harbour::name_of(world, player)),
        None => harbour::launch_player(world, setup, player),
    }
}

pub(crate) fn answer(
    world: &mut Referee<Controls>,
    setup: &Setup,
    player: PlayerId,
    request: Request,
) {
    if let Err(refusal) = grant(world, setup, player, request) {
        // A full outbox costs only the explanation.
        _ = world.send_to(player, &Notice(refusal.into()));
    }
}

fn grant(
    world: &mut Referee<Controls>,
    setup: &Setup,
    player: PlayerId,
    request: Request,
) -> Result<(), &'static str> {
    let is_admin = world.is_admin(player);
    match request {
        Request::LookFrom(point) if is_admin || setup.allows_spectators => {
            world.view_from(player, point)
        }
        Request::LookFrom(_) => return Err(NO_SPECTATORS),
        Request::Sail if world.actor_of(player).is_some() => return Err("you are already playing"),
        Request::Sail if !is_admin => harbour::launch_player(world, setup, player),
        _ if !is_admin => return Err("only the host or an admin may change the world"),
        Request::Sail | Request::Add(_)
            if world.with_all(Tag::PLAYER).count() >= MAX_PLAYER_ACTORS =>
        {
            return Err("the world already has 1,024 players");
        }
        Request::Sail => harbour::launch_player(world, setup, player),
        Request::Add(newcomer) => add(world, player, newcomer),
        Request::Remove(net_id) => crew::remove(world, sailor(world, net_id)?),
        Request::Roster => {
            let roster = Roster::of(world);
            world.send_to(player, &roster).or(Err("the server is too busy to list its players"))?;
        }
        Request::Bind(None) => world.control(player, None),
        Request::Bind(Some(net_id)) => {
            let actor = sailor(world, net_id)?;
            world.remove::<Pilot>(actor);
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
    let name =
        Some(plain_text(&name, 32)).filter(|name| !name.is_empty()).unwrap_or("Sailor".into());
    let boat = Boat {
        at: harbour::free_water(world, at.point, f32::MIN),
        heading: walker.yaw,
        ..Boat::default()
    };
    let boat = harbour::launch(world, boat, name, Tag::PLAYER);
    let walker = crew::put_ashore(world, boat, walker);
    if is_local {
        world.control(asker, walker);
    }
}
