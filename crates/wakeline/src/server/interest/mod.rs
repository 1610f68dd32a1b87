//! Decides who sees what: which scope each actor is in, which scopes and ground each client watches, and who may know
//! a secret. It writes no bits.

pub(super) mod audiences;
mod centres;
pub(super) mod coarse_view;
pub(super) mod detail;
pub(super) mod kept;
pub(super) mod known_ground;
pub(super) mod regions;
pub(super) mod seating;
mod view_limit;
pub(super) mod viewer;

use audiences::Audiences;
use regions::Regions;
use seating::{Move, Seating};

use crate::{
    math::Point,
    rules::rulebook::Rulebook,
    world::{ActorId, ActorMap, World},
};

/// What is the same for every viewer.
pub(super) struct Interest {
    pub(super) seating: Seating,
    pub(super) audiences: Audiences,
    pub(super) regions: Regions,
    /// Where each seated actor was when the frame began, if there is ground for it to read.
    anchors: ActorMap<Option<Point>>,
    /// The actors that may belong in another scope.
    moved: Vec<ActorId>,
}

impl Interest {
    pub(super) fn new<I>(rules: &Rulebook<I>, world: &World) -> Self {
        Self {
            seating: Seating::new(
                world.globals().expect("the world came from rules"),
                rules.locator.layer_height().is_some(),
            ),
            audiences: Audiences::default(),
            regions: Regions::of(rules, world),
            anchors: ActorMap::default(),
            moved: Vec::new(),
        }
    }

    /// Has the end of the frame look where an actor is.
    #[inline]
    pub(super) fn note_moved(&mut self, actor: ActorId) {
        self.moved.push(actor);
    }

    /// Whether anything but a step has placed an actor in this frame.
    pub(super) fn was_placed(&self, actor: ActorId) -> bool {
        self.moved.contains(&actor)
    }

    pub(super) fn anchor(&self, actor: ActorId) -> Option<Option<Point>> {
        self.anchors.get(actor).copied()
    }

    /// Forgets all but the seat of an actor that no longer exists.
    pub(super) fn forget(&mut self, actor: ActorId) {
        self.anchors.remove(actor);
        self.audiences.forget(actor);
    }

    /// Lists the actors that belong in another scope now, in their first or in none, and has each leave its seat.
    pub(super) fn find_moves<I>(
        &mut self,
        rules: &Rulebook<I>,
        (world, tick): (&World, u64),
        moves: &mut Vec<Move>,
    ) {
        self.seating.begin_sealing(tick);
        self.look_at_stepped(rules, world);
        if rules.locator.has_attaching() {
            world.add_riders(&mut self.moved);
        }
        self.moved.sort_unstable();
        self.moved.dedup();
        for actor in self.moved.drain(..) {
            if !world.contains(actor) || world.is_globals(actor) {
                continue;
            }
            if rules.ground.is_some() {
                self.anchors.insert(actor, rules.locator.anchor(world, actor));
            }
            let address = rules.locator.address(world, actor);
            let is_unsent = |actor| {
                self.audiences.controller(actor).is_none()
                    && rules.kinds.is_server_only(world, actor)
            };
            // A rider is sent to nobody if any of its parents is.
            let may_be_unsent = address.cell.is_none() || rules.locator.has_attaching();
            let to = Some(address)
                .filter(|_| !(may_be_unsent && rules.locator.lineage(world, actor).any(is_unsent)));
            if to.is_some() && rules.locator.is_hidden(world, actor) {
                self.seating.place_hidden(address, rules.locator.place(world, actor));
            }
            let seat = self.seating.note_told(actor);
            if seat.map(|seat| self.seating[seat.scope].address()) != to {
                moves.push(Move { actor, from: seat.map(|seat| self.seating.depart(seat)), to });
            }
        }
    }

    /// Step moves actors without a word, so components are the one thing that must be looked at.
    fn look_at_stepped<I>(&mut self, rules: &Rulebook<I>, world: &World) {
        let (space, has_ground) = (rules.locator.space(), rules.ground.is_some());
        if space.is_none() && !has_ground && !rules.locator.has_instances() {
            return;
        }
        // A step cannot take an actor to another instance.
        let is_cell_enough = rules.locator.layer_height().is_none()
            && !rules.locator.has_hiding()
            && (space.is_some() || !rules.locator.has_instances());
        rules.locator.each_stepped(world, |actor, position| {
            if has_ground {
                self.anchors.insert(actor, rules.locator.anchor(world, actor));
            }
            let seat = self.seating.seat(actor);
            // A rider's own steps take it to no other scope. The cheaper test comes first.
            let rides = || rules.locator.is_attached(world, actor);
            let stays = if is_cell_enough {
                let Some(space) = space else { return };
                let cell = seat.and_then(|seat| seat.cell);
                cell.zip(position).is_some_and(|(cell, position)| space.holds(cell, position))
                    || rides()
            } else {
                rides()
                    || seat.map(|seat| self.seating[seat.scope].place())
                        == Some(rules.locator.place(world, actor))
            };
            if !stays {
                self.moved.push(actor);
            }
        });
    }
}
