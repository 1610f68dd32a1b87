//! Says where an actor is. Several of its elements may have a position, so every part of the library asks here, and
//! all get the same answer.

use std::sync::Arc;

use super::codec::ElementType;
use crate::{
    grid::{Cell, Space},
    math::{Area, Point},
    wire::{Blend, Wire},
    world::{ActorId, Element, World},
};

/// A type of element that has a `#[wire(position)]` field.
pub(crate) trait Positioned: Send + Sync {
    fn position(&self, world: &World, actor: ActorId) -> Option<Point>;

    /// Visits the actors that have the element, but of a component only those that may be awake.
    fn each_awake(&self, world: &World, visit: &mut dyn FnMut(ActorId, Option<Point>));
}

impl<T: Element + Wire> Positioned for ElementType<T> {
    fn position(&self, world: &World, actor: ActorId) -> Option<Point> {
        world.get::<T>(actor)?.position()
    }

    fn each_awake(&self, world: &World, visit: &mut dyn FnMut(ActorId, Option<Point>)) {
        let Some(column) = world.column::<T>() else { return };
        let Some(awake) = column.fewer_awake() else {
            for (actor, value) in world.iter::<T>() {
                visit(actor, value.position());
            }
            return;
        };
        for &actor in awake.actors() {
            visit(actor, column.elements.get(actor).and_then(T::position));
        }
    }
}

#[derive(Clone)]
pub(crate) struct Locator {
    space: Option<Space>,
    teleport_distance: f32,
    /// In the order of registration.
    elements: Vec<Arc<dyn Positioned>>,
    /// The elements that Step may move, with no correction to tell of it.
    components: Vec<Arc<dyn Positioned>>,
}

impl Locator {
    /// `elements` gives each type that has a position, and whether it is a component.
    pub(super) fn new(
        space: Option<Space>,
        teleport_distance: f32,
        elements: impl Iterator<Item = (Arc<dyn Positioned>, bool)>,
    ) -> Self {
        let mut locator =
            Self { space, teleport_distance, elements: Vec::new(), components: Vec::new() };
        for (element, is_component) in elements {
            if is_component {
                locator.components.push(element.clone());
            }
            locator.elements.push(element);
        }
        locator
    }

    /// The rules' grid, if they have one.
    #[inline]
    pub(crate) fn space(&self) -> Option<Space> {
        self.space
    }

    /// Where the actor is: the first position among its elements.
    #[inline]
    pub(crate) fn position(&self, world: &World, actor: ActorId) -> Option<Point> {
        self.elements.iter().find_map(|element| element.position(world, actor))
    }

    /// The cell of the scope that a position belongs to. With no grid or no position there is none.
    #[inline]
    pub(crate) fn cell_of(&self, position: Option<Point>) -> Option<Cell> {
        Some(self.space?.cell_of(position?))
    }

    /// The area within which the points of a scope's actors are encoded.
    pub(crate) fn area(&self, cell: Option<Cell>) -> Option<Area> {
        Some(self.space?.area(cell?))
    }

    /// Visits each awake component that has a position: all that Step can have moved.
    #[inline]
    pub(crate) fn each_stepped(
        &self,
        world: &World,
        mut visit: impl FnMut(ActorId, Option<Point>),
    ) {
        for component in &self.components {
            component.each_awake(world, &mut visit);
        }
    }

    /// The shortest way from one point to another, across an edge if the world wraps.
    #[inline]
    pub(crate) fn offset(&self, from: Point, to: Point) -> [f32; 2] {
        self.space.map_or(to - from, |space| space.offset(from, to))
    }

    /// A blend by `part` that takes the shortest way too.
    pub(crate) fn blend_by(&self, part: f32) -> Blend {
        let mut by = Blend::new(part);
        by.space = self.space;
        by
    }

    /// Has a copy of a locator judge moves that took so many times as long as usual.
    pub(crate) fn stretch(&mut self, from: &Self, times: f32) {
        self.teleport_distance = from.teleport_distance * times;
    }

    /// Whether a move is too long to be drawn as a glide.
    #[inline]
    pub(crate) fn is_teleport(&self, from: Option<Point>, to: Option<Point>) -> bool {
        let (Some(from), Some(to)) = (from, to) else { return false };
        let [x, y] = self.offset(from, to);
        (x * x + y * y).sqrt() > self.teleport_distance
    }
}
