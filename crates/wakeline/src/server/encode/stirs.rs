//! Notes where in each scope something has happened in this frame. A frame with nothing near its player can wait for
//! the next, and so save a packet's headers.

use super::per_scope::PerScope;
use crate::{
    grid::{Cell, Space},
    math::Point,
    simulation::perspective::Outlook,
    stable_vec::Id,
    world::{ActorId, World, location::Eye, locator::Locator},
};

/// A scope with more is near everyone who watches it. Their frames are too large to gain by waiting anyway.
const MAX_STIRS: u8 = 24;
/// Near is within this share of the way from the middle of a view to its edge.
const NEAR_SHARE: f32 = 1.0 / 3.0;

struct Stir {
    /// Where the actor is as the frame ends.
    at: Point,
    actor: ActorId,
    /// The actor's controller has predicted an input, and loses nothing if that comes late.
    is_input: bool,
    /// The index of the scope's stir before.
    earlier: u32,
}

#[derive(Clone, Copy, Default)]
struct OfScope {
    last: u32,
    count: u8,
    is_near_all: bool,
}

/// All scopes' stirs lie in one list, which stays in the cache while every client's frame is judged.
pub(super) struct Stirs {
    space: Option<Space>,
    near_metres: f32,
    stirs: Vec<Stir>,
    scopes: PerScope<OfScope>,
}

impl Stirs {
    pub(super) fn new(space: Option<Space>, view_radius: u32) -> Self {
        let cell_size = space.map_or(0.0, |space| space.cell_size());
        let near_metres = (view_radius as f32 + 0.5) * cell_size * NEAR_SHARE;
        Self { space, near_metres, stirs: Vec::new(), scopes: PerScope::default() }
    }

    #[inline]
    pub(super) fn note(&mut self, id: Id, actor: ActorId, is_input: bool) {
        let scope = &mut self.scopes[id];
        if scope.count == MAX_STIRS {
            scope.is_near_all = true;
            return;
        }
        let earlier = std::mem::replace(&mut scope.last, self.stirs.len() as u32);
        scope.count += 1;
        self.stirs.push(Stir { at: Point::ORIGIN, actor, is_input, earlier });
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

    /// Finds the places. An actor that has gone, or that something has put out of its cell, may have been near anyone.
    #[inline]
    pub(super) fn seal(&mut self, id: Id, cell: Option<Cell>, locator: &Locator, world: &World) {
        let scope = &mut self.scopes[id];
        let mut index = scope.last;
        for _ in 0..if scope.is_near_all { 0 } else { scope.count } {
            let stir = &mut self.stirs[index as usize];
            match (self.space, cell, locator.position(world, stir.actor)) {
                (Some(space), Some(cell), Some(at))
                    if space.holds(cell, at) || stir.is_input && is_beside(space, cell, at) =>
                {
                    stir.at = at
                }
                _ => scope.is_near_all = true,
            }
            index = stir.earlier;
        }
    }

    /// Whether anything has happened in these scopes near a player, other than the inputs of their own actors.
    #[inline]
    pub(super) fn is_any_near(
        &self,
        scopes: impl Iterator<Item = Id> + Clone,
        outlook: &Outlook,
    ) -> bool {
        let (first, others) = outlook.split_eyes();
        let is_near = |eye: Eye| self.is_any_near_eye(scopes.clone(), eye.flat(), outlook);
        is_near(first) || others.iter().any(|&eye| eye.at.is_some() && is_near(eye))
    }

    #[inline]
    fn is_any_near_eye(
        &self,
        scopes: impl Iterator<Item = Id>,
        eye: Option<Point>,
        outlook: &Outlook,
    ) -> bool {
        let view = self.space.zip(eye);
        for id in scopes {
            let OfScope { mut last, count, is_near_all } = self.scopes[id];
            if is_near_all {
                return true;
            }
            for _ in 0..count {
                let stir = &self.stirs[last as usize];
                let [x, y] = view.map_or([0.0; 2], |(space, eye)| space.offset(eye, stir.at));
                if x * x + y * y <= self.near_metres * self.near_metres
                    && !(stir.is_input && outlook.controls(stir.actor))
                {
                    return true;
                }
                last = stir.earlier;
            }
        }
        false
    }

    #[inline]
    pub(super) fn clear_scope(&mut self, id: Id) {
        self.scopes[id] = OfScope::default();
    }

    pub(super) fn end_frame(&mut self) {
        self.stirs.clear();
    }
}

/// Whether a point is in a cell or in one of its neighbours.
fn is_beside(space: Space, cell: Cell, point: Point) -> bool {
    let offset = space.offset(space.centre(cell), point);
    offset.iter().all(|axis| axis.abs() < 1.5 * space.cell_size())
}
