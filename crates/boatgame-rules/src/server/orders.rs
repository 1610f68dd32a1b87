//! What a player or a bot can ask for that only the server can decide: a map, a race, or a place in a crew.

use wakeline::{ActorId, NetId, PlayerId, Referee, Wire};

use crate::{
    actors::{TICK_RATE, boarding::boat_of_player, controls::Controls, logbook::Logbook},
    server::{
        crews::{self, Outcome},
        notices, races,
        rate::{Rate, RateLimiter},
        treasure,
    },
};

pub(crate) const MAX_ORDER_BYTES: usize = 16;
const RATE: Rate = Rate { ticks_each: TICK_RATE, burst: 6 };

/// A message from a client. Boats are named by their ids.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Buy a treasure map at a dock, in place of any other.
    BuyMap,
    /// Join the race that is about to start nearby, or start one at a dock.
    Race,
    /// Give up a race.
    Retire,
    /// Ask a boat's captain to join one's crew.
    Invite(NetId),
    /// Take up an invitation.
    Accept,
    /// Turn one down.
    Decline,
    /// Leave a crew.
    Leave,
    /// Send one of one's hands back to their own boat.
    Dismiss(NetId),
}

/// On a boat: how many orders its player has given lately.
#[derive(Clone, Default)]
pub(crate) struct OrderLimit(RateLimiter);

pub(crate) fn answer(world: &mut Referee<Controls>, player: PlayerId, order: Order) {
    let own = boat_of_player(world, player);
    let outcome = own.ok_or("You need a boat for that.").and_then(|own| {
        let OrderLimit(mut limiter) = world.get(own).cloned().unwrap_or_default();
        if !limiter.take(world.tick(), RATE) {
            return Err("That is too much at once; wait a moment.");
        }
        world.insert(own, OrderLimit(limiter));
        carry_out(world, own, order)
    });
    if let Err(reason) = outcome {
        notices::refuse(world, player, reason);
    }
}

pub(crate) fn carry_out(world: &mut Referee<Controls>, own: ActorId, order: Order) -> Outcome {
    let sailor = |id| world.resolve(id).filter(|&other| world.get::<Logbook>(other).is_some());
    match order {
        Order::BuyMap => treasure::buy_map(world, own),
        Order::Race => races::enter(world, own),
        Order::Retire => races::retire(world, own).map(drop).ok_or("You are in no race."),
        Order::Invite(guest) => {
            let guest = sailor(guest).ok_or("That captain has left.")?;
            crews::invite(world, own, guest)
        }
        Order::Accept => crews::accept(world, own),
        Order::Decline => crews::decline(world, own).ok_or("You have no invitation."),
        Order::Leave => crews::leave(world, own).ok_or("You are in no crew."),
        Order::Dismiss(hand) => {
            let hand = sailor(hand).filter(|&hand| world.parent(hand) == Some(own));
            hand.and_then(|hand| crews::leave(world, hand)).ok_or("They are not in your crew.")
        }
    }
}
