//! Invites players aboard one another's boats, and turns a boat's actor into a hand and back.

use wakeline::{ActorId, Point, Referee};

use crate::{
    actors::{
        TICK_RATE,
        boarding::{crew_of, walker_of},
        boat::Boat,
        cannon::Cannon,
        captain::Captain,
        cargo::Cargo,
        controls::Controls,
        hand::{Crew, Hand},
        health::Health,
        logbook::{Invitation, Logbook},
        tag::Tag,
        walker::Walker,
    },
    server::{ashore, notices::inform, spawn},
};

const INVITATION_TICKS: u64 = 120 * TICK_RATE;

/// The error is for the player.
pub(crate) type Outcome = Result<(), &'static str>;

pub(crate) fn invite(world: &mut Referee<Controls>, ship: ActorId, guest: ActorId) -> Outcome {
    const GONE: &str = "That captain has left.";
    const BUSY: &str = "That captain is busy.";
    check_room(world, ship, guest)?;
    let boat = world.net_id(ship).ok_or(GONE)?;
    // A bot drops its errand for a person, who would not wait for it.
    if ashore::is_bot(world, guest) && !ashore::is_bot(world, ship) {
        if world.parent(guest).is_some_and(|captain| !ashore::is_bot(world, captain)) {
            return Err(BUSY);
        }
        let cargo = world.get::<Cargo>(guest).ok_or(GONE)?.clone();
        world.get_mut::<Cargo>(guest).ok_or(GONE)?.0.retain(|contract| contract.is_chest());
        return join(world, guest, ship).map_err(|_| {
            world.insert(guest, cargo);
            BUSY
        });
    }
    let invitation =
        Invitation { boat, name: name_of(world, ship), ends_at: world.tick() + INVITATION_TICKS };
    world.get_mut::<Logbook>(guest).ok_or(GONE)?.invitation = Some(invitation);
    inform(world, ship, &format!("You have invited {}.", name_of(world, guest)));
    Ok(())
}

pub(crate) fn accept(world: &mut Referee<Controls>, own: ActorId) -> Outcome {
    let invitation = world.get::<Logbook>(own).and_then(|it| it.invitation.as_ref());
    let ship = invitation.and_then(|it| world.resolve(it.boat));
    join(world, own, ship.ok_or("That invitation has ended.")?)
}

pub(crate) fn decline(world: &mut Referee<Controls>, own: ActorId) -> Option<()> {
    world.get_mut::<Logbook>(own)?.invitation = None;
    Some(())
}

pub(crate) fn end_old_invitations(world: &mut Referee<Controls>) {
    let has_ended =
        |it: &Invitation| it.ends_at <= world.tick() || world.resolve(it.boat).is_none();
    let invited =
        world.iter::<Logbook>().filter(|(_, it)| it.invitation.as_ref().is_some_and(has_ended));
    for own in Vec::from_iter(invited.map(|(own, _)| own)) {
        decline(world, own);
    }
}

fn check_room(world: &Referee<Controls>, ship: ActorId, guest: ActorId) -> Outcome {
    if world.get::<Boat>(ship).is_none() {
        Err("Only a captain can take hands aboard.")
    } else if ship == guest || world.parent(guest) == Some(ship) {
        Err("They are already aboard.")
    } else if crew_of(world, ship).len() > Crew::MOST_HANDS {
        Err("That boat has a full crew.")
    } else {
        Ok(())
    }
}

fn join(world: &mut Referee<Controls>, own: ActorId, ship: ActorId) -> Outcome {
    check_room(world, ship, own)?;
    let walker = walker_of(world, own);
    let actors = || walker.into_iter().chain([own]);
    // Joining reaches any distance, so it would be a way to move cargo.
    if actors().any(|it| world.get::<Cargo>(it).is_some_and(|cargo| !cargo.0.is_empty())) {
        return Err("Deliver your cargo first.");
    } else if actors().any(|it| world.get::<Health>(it).is_some_and(|health| !health.is_alive())) {
        return Err("Wait until you are back at a dock.");
    } else if world.has_any(own, Tag::RACING) {
        return Err("Finish your race first.");
    }
    if let Some(walker) = walker {
        ashore::board(world, walker, own);
    }
    disband(world, own);
    leave(world, own);
    let mut crew = world.get::<Crew>(ship).cloned().unwrap_or_default();
    let at = Point::ORIGIN + [0.7, [0.6, -0.6, 0.0][crew.0.len() % Crew::MOST_HANDS]];
    crew.0.extend(world.net_id(own));
    world.insert(ship, crew);
    world.remove::<Boat>(own);
    world.remove::<Cannon>(own);
    world.attach(own, ship).expect("a boat rides on nothing, and this one has no riders");
    world.insert(own, Hand { at, ..Hand::default() });
    world.untag(own, Tag::BOAT);
    world.tag(own, Tag::HAND);
    world.wake(own);
    decline(world, own);
    for member in [own, ship] {
        if let Some(logbook) = world.get_mut::<Logbook>(member) {
            logbook.has_crewed = true;
        }
    }
    inform(world, own, &format!("You are aboard {}'s boat.", name_of(world, ship)));
    inform(world, ship, &format!("{} is aboard.", name_of(world, own)));
    Ok(())
}

/// Gives a hand their own boat back, in the water nearest to them.
pub(crate) fn leave(world: &mut Referee<Controls>, own: ActorId) -> Option<()> {
    let ship = world.parent(own)?;
    let Boat { at, heading, .. } = *world.get(ship)?;
    let ashore = walker_of(world, own).and_then(|walker| world.get::<Walker>(walker));
    let near = ashore.map_or(at, |walker| walker.at.point);
    let boat = Boat { at: spawn::free_water(world, near, f32::MIN), heading, ..Boat::default() };
    world.remove::<Hand>(own);
    world.detach(own);
    world.insert(own, boat);
    world.insert(own, Cannon::default());
    world.untag(own, Tag::HAND);
    world.tag(own, Tag::BOAT);
    world.wake(own);
    let hand = world.net_id(own)?;
    let Crew(mut hands) = world.remove(ship).unwrap_or_default();
    hands.retain(|&other| other != hand);
    if !hands.is_empty() {
        world.insert(ship, Crew(hands));
    }
    inform(world, own, "You have your own boat again.");
    inform(world, ship, &format!("{} has left the crew.", name_of(world, own)));
    Some(())
}

/// Has all of a boat's hands leave.
pub(crate) fn disband(world: &mut Referee<Controls>, ship: ActorId) {
    let hands = world.iter::<Hand>().map(|(hand, _)| hand);
    for hand in Vec::from_iter(hands.filter(|&hand| world.parent(hand) == Some(ship))) {
        leave(world, hand);
    }
}

pub(crate) fn name_of(world: &Referee<Controls>, boat: ActorId) -> String {
    world.get::<Captain>(boat).map(|captain| captain.name.clone()).unwrap_or_default()
}
