//! Ties each player's boat to their record in the archive: it restores the boat when they join, records it when they
//! leave, and holds its pay back until that is saved.

use wakeline::{ActorId, PlayerId, Referee};

use crate::{
    actors::{boarding::walker_of, captain::Purse, controls::Controls},
    server::{
        crew,
        payment::{self, Paid, PendingPayment},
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
        world.control(player, Some(boat));
        return;
    };
    // An admin can leave a boat behind, or take one over.
    let afloat = world.iter::<RecordKey>().find(|(_, key)| key.0 == token).map(|(boat, _)| boat);
    if let Some(boat) = afloat {
        if crew::captain_of(world, boat).is_none() {
            let actor = walker_of(world, boat).unwrap_or(boat);
            world.control(player, Some(actor));
            return;
        }
        record_departure(world, boat);
        world.remove::<RecordKey>(boat);
    }
    let (record, pending) = world.resource_mut::<Archive>().record_return(token);
    let [boat, actor] = match record {
        Some(record) => record.restore(world, spawn::name_of(world, player)),
        None => [launch(world); 2],
    };
    if let Some(pending) = pending {
        // The record counts the coins, and the player must not see them before they are saved.
        let purse = world.get_mut::<Purse>(boat).expect("every new boat has a purse");
        purse.take_back(pending.paid.coins);
        world.insert(boat, pending);
    }
    world.insert(boat, RecordKey(token));
    world.control(player, Some(actor));
}

/// Records a boat that its player is about to give up.
pub(crate) fn record_departure(world: &mut Referee<Controls>, boat: ActorId) {
    if let Some(&RecordKey(token)) = world.get(boat) {
        let record = PlayerRecord::of(world, boat, walker_of(world, boat));
        let pending = world.get::<PendingPayment>(boat).cloned();
        world.resource_mut::<Archive>().record_departure(token, record, pending);
    }
}

/// Pays a boat once the payment can no longer be lost. A boat that is not saved is paid at once.
pub(crate) fn pay_when_saved(world: &mut Referee<Controls>, boat: ActorId, paid: Paid) {
    if world.get::<RecordKey>(boat).is_some() && world.resource::<Archive>().is_saved() {
        let batch = world.resource_mut::<Archive>().ask_for_batch();
        world.insert(boat, PendingPayment { paid, batch });
    } else {
        payment::pay(world, boat, &paid);
    }
}
