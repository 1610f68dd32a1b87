//! Decides who may join, gives each player who does a boat or a camera, and clears up after one who leaves.

use subtle::ConstantTimeEq;
use wakeline::{ActorId, Applicant, PlayerId, Referee, Wire};

use crate::{
    actors::{
        boarding::{boat_of, boat_of_player, own_boat},
        controls::Controls,
    },
    land::terrain::Terrain,
    server::{
        ashore, crews, harbour, notices,
        saves::{archive::Archive, boats},
        setup::Setup,
        spawn,
    },
};

pub(crate) const NO_SPECTATORS: &str = "this server does not allow spectators";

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

pub(crate) fn admit(world: &Referee<Controls>, applicant: &Applicant) -> Result<(), String> {
    let setup = world.resource::<Setup>();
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
        None => return Ok(world.resource::<Archive>().admit(applicant)?),
    };
    Err(refusal.into())
}

/// A player who logs in again keeps their boat, unless they now want to spectate.
pub(crate) fn welcome(world: &mut Referee<Controls>, player: PlayerId) {
    if let Some(warning) = world.resource::<Archive>().warning() {
        notices::tell(world, player, &warning);
    }
    let Greeting { spectates, admin_key, .. } = world.greeting(player).unwrap_or_default();
    if admin_key.is_some() {
        world.set_admin(player, true);
    }
    if spectates {
        leave(world, player);
        let start = world.resource::<Setup>().start;
        world.view_from(player, spawn::spawn_point(&Terrain::of(world, world.seed()), start));
    } else if let Some(actor) = world.actor_of(player) {
        ashore::rename(world, actor, spawn::name_of(world, player));
    } else {
        harbour::launch_player(world, player);
        invite_aboard_the_hosts_boat(world, player);
    }
}

/// Whoever joins a game that a player hosts came by that player's invite, so one press puts them in the crew.
fn invite_aboard_the_hosts_boat(world: &mut Referee<Controls>, guest: PlayerId) -> Option<()> {
    // The host is in the game before any guest, and is the one admin who has no key.
    let host =
        world.players().next().filter(|&it| world.is_admin(it) && world.key(it).is_none())?;
    let [ship, guest] = [host, guest].map(|player| boat_of_player(world, player));
    crews::invite(world, ship?, guest?).ok()
}

/// Takes a player's actors out of the world, if they have any.
pub(crate) fn leave(world: &mut Referee<Controls>, player: PlayerId) {
    if let Some(actor) = world.actor_of(player) {
        remove_actor(world, actor);
    }
    // An admin can leave a boat behind. Wakeline would destroy it with them, and strand its hands.
    for boat in world.owned_by(player) {
        world.set_owner(boat, None);
    }
}

/// Records a player's boat in the archive. Then it removes their actor, and the boat too if they are on foot.
pub(crate) fn remove_actor(world: &mut Referee<Controls>, actor: ActorId) {
    if let Some(boat) = own_boat(world, actor) {
        boats::record_departure(world, boat);
        crews::disband(world, boat);
        crews::leave(world, boat);
    }
    if let Some(boat) = boat_of(world, actor) {
        world.destroy(boat);
    }
    world.destroy(actor);
}
