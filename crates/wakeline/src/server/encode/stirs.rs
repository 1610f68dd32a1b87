//! Notes where in each scope something has happened in this frame. A frame with nothing near its player can wait for
//! the next, and so save a packet's headers.

use super::per_scope::PerScope;
use crate::{
    grid::{Cell, Space},
    math::Point,
    replication::locator::Locator,
    stable_vec::Id,
    world::{ActorId, World},
};

/// A scope with more is near everyone who watches it. Their frames are too large to gain by waiting anyway.
const MAX_STIRS: usize = 24;
/// Near is within this share of the way from the middle of a view to its edge.
const NEAR_SHARE: f32 = 1.0 / 3.0;

struct Stir {
    actor: ActorId,
    /// The actor's controller has predicted an input, and loses nothing if that comes late.
    is_input: bool,
    /// Where the actor is as the frame ends.
    at: Point,
}

#[derive(Default)]
struct OfScope {
    stirs: Vec<Stir>,
    is_near_all: bool,
}

pub(super) struct Stirs {
    space: Option<Space>,
    near_metres: f32,
    scopes: PerScope<OfScope>,
}

impl Stirs {
    pub(super) fn new(space: Option<Space>, view_radius: u32) -> Self {
        let cell_size = space.map_or(0.0, |space| space.cell_size());
        let near_metres = (view_radius as f32 + 0.5) * cell_size * NEAR_SHARE;
        Self { space, near_metres, scopes: PerScope::default() }
    }

    #[inline]
    pub(super) fn note(&mut self, id: Id, actor: ActorId, is_input: bool) {
        let scope = &mut self.scopes[id];
        if scope.stirs.len() < MAX_STIRS {
            scope.stirs.push(Stir { actor, is_input, at: Point::ORIGIN });
        } else {
            scope.is_near_all = true;
        }
    }

    /// Notes an actor that takes a seat, unless it has only crossed from the next cell.
    pub(super) fn note_arrival(&mut self, id: Id, actor: ActorId, cells: [Option<Cell>; 2]) {
        let has_crossed = match (self.space, cells) {
            (Some(space), [Some(from), Some(to)]) => is_beside(space, from, space.centre(to)),
            _ => false,
        };
        if !has_crossed {
            self.note(id, actor, false);
        }
    }

    /// Notes something that has no one place.
    pub(super) fn note_everywhere(&mut self, id: Id) {
        self.scopes[id].is_near_all = true;
    }

    /// Finds the places. An actor that has gone, or has leapt far from its cell, may have been near anyone.
    #[inline]
    pub(super) fn seal(&mut self, id: Id, cell: Option<Cell>, locator: &Locator, world: &World) {
        let OfScope { stirs, is_near_all } = &mut self.scopes[id];
        for stir in stirs {
            match (self.space, cell, locator.position(world, stir.actor)) {
                (Some(space), Some(cell), Some(at)) if is_beside(space, cell, at) => stir.at = at,
                _ => *is_near_all = true,
            }
        }
    }

    /// Whether anything has happened in a scope near a player, other than the inputs of their `own` actor.
    #[inline]
    pub(super) fn is_near(&self, id: Id, viewpoint: Option<Point>, own: Option<ActorId>) -> bool {
        let OfScope { stirs, is_near_all } = &self.scopes[id];
        let is_near = |stir: &Stir| {
            self.space.zip(viewpoint).is_none_or(|(space, viewpoint)| {
                let [x, y] = space.offset(viewpoint, stir.at);
                x * x + y * y < self.near_metres * self.near_metres
            })
        };
        *is_near_all
            || stirs.iter().any(|it| !(it.is_input && Some(it.actor) == own) && is_near(it))
    }

    #[inline]
    pub(super) fn clear_scope(&mut self, id: Id) {
        let scope = &mut self.scopes[id];
        scope.stirs.clear();
        scope.is_near_all = false;
    }
}

/// Whether a point is in a cell or in one of its neighbours.
fn is_beside(space: Space, cell: Cell, point: Point) -> bool {
    let offset = space.offset(space.centre(cell), point);
    offset.iter().all(|axis| axis.abs() < 1.5 * space.cell_size())
}
