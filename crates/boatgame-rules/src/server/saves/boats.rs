//! Ties each player's boat to their record in the archive: it restores the boat when they join, records it when they
//! leave, and holds its pay back until that is saved.

use wakeline::{ActorId, PlayerId, Referee};

use crate::{
    actors::{
        boarding::{captain_of, crew_of, walker_of},
        captain::Purse,
        controls::Controls,
    },
    server::{
        crews,
        payment::{self, Paid, PendingPayments},
        saves::{
            archive::Archive,
            records::{PlayerRecord, Token},
        },
        spawn,
    },
};

/// On a boat: whose record it is saved in.
#[derive(Clone)]
pub(crate) struct RecordKey(pub(super) Token);

/// On a boat: the [number](Token::number) of the captain whose crew it was in, until one of the two left the game.
#[derive(Clone)]
pub(crate) struct FormerCaptain(u64);

/// Gives a player the boat that they last had, or else the one that `launch` makes.
pub(crate) fn give_boat(
    world: &mut Referee<Controls>,
    player: PlayerId,
    launch: impl FnOnce(&mut Referee<Controls>) -> ActorId,
) {
    let token =
        world.key(player).map(|key| world.resource::<Archive>().record_token(Token::of(key)));
    let token = token.or(world.is_admin(player).then_some(Token::HOST));
    let Some(token) = token else {
        let boat = launch(world);
        world.set_owner(boat, Some(player));
        world.control(player, Some(boat));
        return;
    };
    // An admin can leave a boat behind, or take one over.
    let afloat = world.iter::<RecordKey>().find(|(_, key)| key.0 == token).map(|(boat, _)| boat);
    if let Some(boat) = afloat {
        if captain_of(world, boat).is_none() {
            let actor = walker_of(world, boat).unwrap_or(boat);
            world.set_owner(boat, Some(player));
            world.control(player, Some(actor));
            return;
        }
        record_departure(world, boat);
        world.remove::<RecordKey>(boat);
    }
    let (record, pending) = world.resource_mut::<Archive>().record_return(token);
    let former_captain = record.as_ref().and_then(PlayerRecord::crew);
    let [boat, actor] = match record {
        Some(record) => record.restore(world, spawn::name_of(world, player)),
        None => [launch(world); 2],
    };
    if let Some(pending) = pending {
        // The record counts the coins, and the player must not see them before they are saved.
        let purse = world.get_mut::<Purse>(boat).expect("every new boat has a purse");
        pending.all.iter().for_each(|paid| paid.take_from(purse));
        world.insert(boat, pending);
    }
    if let Some(captain) = former_captain {
        world.insert(boat, FormerCaptain(captain));
    }
    world.insert(boat, RecordKey(token));
    world.set_owner(boat, Some(player));
    world.control(player, Some(actor));
}

pub(super) fn record_of(
    world: &Referee<Controls>,
    boat: ActorId,
    walker: Option<ActorId>,
) -> PlayerRecord {
    let captain = world.parent(boat).and_then(|ship| world.get::<RecordKey>(ship));
    let former = world.get::<FormerCaptain>(boat).map(|it| it.0);
    PlayerRecord::of(world, boat, walker, captain.map(|it| it.0.number()).or(former))
}

/// Asks each player whose crew was parted back aboard, once their captain is in the game again.
pub(crate) fn invite_former_hands(world: &mut Referee<Controls>) {
    let parted = Vec::from_iter(world.iter::<FormerCaptain>().map(|(boat, it)| (boat, it.0)));
    for (boat, captain) in parted {
        let ship = world.iter::<RecordKey>().find(|(_, key)| key.0.number() == captain);
        if let Some((ship, _)) = ship {
            world.remove::<FormerCaptain>(boat);
            // The captain may have a full crew by now.
            _ = crews::invite(world, ship, boat);
        }
    }
}

/// Records a boat that its player is about to give up.
pub(crate) fn record_departure(world: &mut Referee<Controls>, boat: ActorId) {
    if let Some(&RecordKey(token)) = world.get(boat) {
        for hand in crew_of(world, boat).into_iter().skip(1) {
            world.insert(hand, FormerCaptain(token.number()));
        }
        let record = record_of(world, boat, walker_of(world, boat));
        let pending = world.get::<PendingPayments>(boat).cloned();
        world.resource_mut::<Archive>().record_departure(token, record, pending);
    }
}

/// Pays a boat once the payment can no longer be lost. A boat that is not saved is paid at once.
pub(crate) fn pay_when_saved(world: &mut Referee<Controls>, boat: ActorId, paid: Paid) {
    if world.get::<RecordKey>(boat).is_some() && world.resource::<Archive>().is_saved() {
        let batch = world.resource_mut::<Archive>().ask_for_batch();
        let mut all = world.remove::<PendingPayments>(boat).unwrap_or_default().all;
        all.push(paid);
        world.insert(boat, PendingPayments { all, batch });
    } else {
        payment::pay(world, boat, &paid);
    }
}
